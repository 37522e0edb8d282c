#include "worker/device/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <fstream>
#include <utility>

#include "base/units.hpp"
#include "protocol/messages.hpp"

namespace harness::worker {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kAlignment = 256;  // as cudaMalloc's

class HostMemory : public Memory {
 public:
  void* allocate(std::size_t bytes, std::uint32_t) override {
    return allocate_on_host(bytes).release();
  }
  void release(void* data, std::uint32_t) noexcept override { std::free(data); }
  void set(void* data, int byte, std::size_t bytes) override { std::memset(data, byte, bytes); }
  void fill(void* data, std::size_t bytes, const Pattern& pattern) override {
    fill_on_host(data, bytes, pattern);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  std::uint64_t digest(const void* data, std::size_t bytes) override {
    return digest_on_host(data, bytes);
  }
  Census census(const Units& units) override { return census_on_host(units); }
  void wait() override {}
  void audit(std::span<const Audited> results, std::uint64_t expected, std::size_t) override {
    digests_.emplace_back();
    audit_on_host(results, expected, digests_.data(), digests_.size() - 1);
  }
  std::vector<std::uint64_t> take_digests(std::size_t) override {
    return std::exchange(digests_, {});
  }
  void move_to_host(void*, std::size_t) override {}
  void prefetch(void*, std::size_t) override {}

 private:
  std::vector<std::uint64_t> digests_;
};

}  // namespace

Block allocate_spare(Memory& memory, std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  try {
    return allocate_block(memory, bytes, HARNESS_MEMORY_DEVICE);
  } catch (const Failure& failure) {
    if (failure.fault != Fault::no_memory) throw;
    return allocate_block(memory, bytes, HARNESS_MEMORY_PINNED);
  }
}

void require_host_memory(std::size_t bytes) {
  if (bytes < kHugePage) return;
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    double free_kib = 0;
    if (word != "MemAvailable:" || !(info >> free_kib)) continue;
    if (static_cast<double>(bytes) <= free_kib * 1024) return;
    throw Failure{Fault::no_memory,
                  fmt::format("{} of host memory is needed, and {} is free",
                              bytes_text(static_cast<double>(bytes)), bytes_text(free_kib * 1024))};
  }
}

HostBlock allocate_on_host(std::size_t bytes) {
  require_host_memory(bytes);
  void* data = nullptr;
  if (posix_memalign(&data, bytes < kHugePage ? kAlignment : kHugePage, bytes) != 0) {
    throw Failure{Fault::no_memory, fmt::format("{} of host memory could not be allocated",
                                                bytes_text(static_cast<double>(bytes)))};
  }
  if (bytes >= kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
  return HostBlock(data);
}

std::unique_ptr<Memory> host_memory() { return std::make_unique<HostMemory>(); }

}  // namespace harness::worker
