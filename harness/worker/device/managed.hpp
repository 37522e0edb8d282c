// Every CUDA call that managed memory needs, for the first visible GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>

namespace harness::worker {

class ManagedMemory {
 public:
  explicit ManagedMemory(cudaStream_t stream) : stream_(stream) {}

  // Throws Skip where the GPU cannot do it, and Failure for more than the GPU has free, which
  // CUDA would grant and which can hang the card.
  void* allocate(std::size_t bytes, bool will_prefetch);
  void release(void* data) noexcept;

  // Returns once the pages are on the host.
  void move_to_host(void* data, std::size_t bytes);
  void prefetch(void* data, std::size_t bytes);

 private:
  cudaStream_t stream_;
  // Pages that are on the host do not lower the GPU's free memory, so they are counted here.
  std::map<void*, std::size_t> promised_;
};

}  // namespace harness::worker
