// How the worker's kernels and their host twins walk a buffer: by words of 8 bytes.
#pragma once

#include <harness/sdk/parallel.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace harness::worker {

inline constexpr unsigned kThreads = 256;

__host__ __device__ inline std::size_t words_in(std::size_t bytes) { return (bytes + 7) / 8; }

__host__ __device__ inline std::uint64_t repeated(std::uint64_t sixteen_bits) {
  return sixteen_bits * 0x0001000100010001ULL;
}

__host__ __device__ inline std::uint64_t unit_at(const void* data, std::size_t unit_bytes,
                                                 std::size_t i) {
  if (unit_bytes == 8) return static_cast<const std::uint64_t*>(data)[i];
  if (unit_bytes == 4) return static_cast<const std::uint32_t*>(data)[i];
  if (unit_bytes == 2) return static_cast<const std::uint16_t*>(data)[i];
  return static_cast<const std::uint8_t*>(data)[i];
}

inline unsigned grid_for(std::size_t bytes) {
  return static_cast<unsigned>(std::min<std::size_t>(words_in(bytes) / kThreads + 1, 2048));
}

template <class Body>
__device__ void for_each_index(std::size_t count, Body body) {
#pragma unroll 4
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    body(i);
  }
}

// Every thread of the block must call it.
__device__ inline void add_to(std::uint64_t* total, std::uint64_t share) {
  __shared__ unsigned long long sums[kThreads / 32];
  unsigned long long sum = share;
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < kThreads / 32; ++warp) sum += sums[warp];
    atomicAdd(reinterpret_cast<unsigned long long*>(total), sum);
  }
  __syncthreads();
}

// Calls body(begin, end) on shares of the indices, on every core where there are many.
template <class Body>
void for_shares(std::size_t count, Body body) {
  parallel_for(count, body, 1 << 18);
}

}  // namespace harness::worker
