// Hands out parts of one long-lived allocation. The driver takes longer to allocate and free a
// small case's buffers than the GPU takes to time it.
#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace harness::worker {

class Arena {
 public:
  static constexpr std::size_t kPageBytes = std::size_t{2} << 20;

  explicit Arena(std::span<std::byte> space) : space_(space) {}

  // The first free place that is a whole number of pages in, and `from` bytes or more. Null
  // where there is none.
  void* take(std::size_t bytes, std::size_t from = 0);
  // Returns false for what is not from here.
  bool give_back(void* data);

 private:
  std::span<std::byte> space_;
  std::map<std::byte*, std::size_t> taken_;
};

}  // namespace harness::worker
