#include "worker/device/managed.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "protocol/messages.hpp"
#include "worker/device/memory.hpp"
#include "worker/device/require.hpp"

namespace harness::worker {
namespace {

constexpr std::size_t kPageBytes = 4096;

bool can_prefetch() { return attribute(cudaDevAttrConcurrentManagedAccess) != 0; }

void migrate(void* data, std::size_t bytes, bool to_host, cudaStream_t stream) {
  if (bytes == 0) return;
#if CUDART_VERSION >= 13000
  cudaMemLocation place{};
  place.type = to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  const cudaError_t status = cudaMemPrefetchAsync(data, bytes, place, 0, stream);
#else
  const cudaError_t status =
      cudaMemPrefetchAsync(data, bytes, to_host ? cudaCpuDeviceId : 0, stream);
#endif
  require(status, "prefetching managed memory");
}

}  // namespace

void* ManagedMemory::allocate(std::size_t bytes, bool will_prefetch) {
  if (attribute(cudaDevAttrManagedMemory) == 0) throw Skip{"this GPU has no managed memory"};
  if (will_prefetch && !can_prefetch()) {
    throw Skip{"this GPU cannot prefetch: it has no concurrent managed access, as under WSL"};
  }
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  std::size_t needed = bytes;
  for (const auto& block : promised_) needed += block.second;
  // An integrated GPU's memory is the host's, and CUDA does not count the page cache as free.
  if (needed > free && attribute(cudaDevAttrIntegrated) == 0) {
    throw Failure{Fault::no_memory,
                  fmt::format("the case needs {} of managed memory, and the GPU has {} free",
                              bytes_text(static_cast<double>(needed)),
                              bytes_text(static_cast<double>(free)))};
  }
  require_host_memory(needed);
  void* data = nullptr;
  require(cudaMallocManaged(&data, bytes, cudaMemAttachGlobal), "allocating managed memory");
  promised_[data] = bytes;
  return data;
}

void ManagedMemory::release(void* data) noexcept {
  promised_.erase(data);
  cudaFree(data);
}

void ManagedMemory::move_to_host(void* data, std::size_t bytes) {
  const bool by_prefetch = can_prefetch();
  if (by_prefetch) migrate(data, bytes, true, stream_);
  // Without concurrent access the CPU may touch managed memory only while no kernel runs.
  require(cudaDeviceSynchronize(), "moving managed memory to the host");
  if (by_prefetch) return;
  auto* page = static_cast<volatile char*>(data);
  for (std::size_t i = 0; i < bytes; i += kPageBytes) page[i] = page[i];
}

void ManagedMemory::prefetch(void* data, std::size_t bytes) {
  migrate(data, bytes, false, stream_);
}

}  // namespace harness::worker
