#include "worker/device/arena.hpp"

#include <algorithm>

namespace harness::worker {

void* Arena::take(std::size_t bytes, std::size_t from) {
  const auto aligned = [](std::size_t offset) {
    return (offset + kPageBytes - 1) / kPageBytes * kPageBytes;
  };
  std::size_t offset = aligned(from);
  for (const auto& [data, size] : taken_) {
    const auto begin = static_cast<std::size_t>(data - space_.data());
    if (offset + bytes <= begin) break;
    offset = std::max(offset, aligned(begin + size));
  }
  if (offset + bytes > space_.size()) return nullptr;
  return taken_.emplace(&space_[offset], bytes).first->first;
}

bool Arena::give_back(void* data) { return taken_.erase(static_cast<std::byte*>(data)) > 0; }

}  // namespace harness::worker
