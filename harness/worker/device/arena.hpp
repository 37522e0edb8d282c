// Hands out parts of one long-lived allocation. The driver takes longer to allocate and free a
// small case's buffers than the GPU takes to time it.
#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace harness::worker {

class Arena {
 public:
  explicit Arena(std::span<std::byte> space) : space_(space) {}

  // The first free place that is `from` or more bytes in, aligned as cudaMalloc would align it.
  // Null where there is none.
  void* take(std::size_t bytes, std::size_t from = 0);
  // Returns false for what is not from here.
  bool give_back(void* data);

 private:
  std::span<std::byte> space_;
  std::map<std::byte*, std::size_t> taken_;
};

}  // namespace harness::worker
