// The work of the suite and of the sweeps, shared by the harness's plugins and the NVBench program.
#pragma once

#include <curand_kernel.h>
#include <cub/device/device_radix_sort.cuh>

#include <cstdint>

// Plants a slowdown, to measure how often diffs catch one.
#ifndef SUITE_EXTRA_PERCENT
#define SUITE_EXTRA_PERCENT 0
#endif

namespace suite {

constexpr std::size_t scaled(std::size_t work, std::size_t unit = 1) {
  return work * (100 + SUITE_EXTRA_PERCENT) / 100 / unit * unit;
}

inline constexpr unsigned kThreads = 256;
inline constexpr long long kSpinCycles = scaled(19'800);  // 10.0 µs at an H100's 1,980 MHz
inline constexpr std::size_t kPaths = scaled(1 << 20, kThreads);
inline constexpr int kNormals = 100;
inline constexpr int kOuterSteps = scaled(300);
inline constexpr int kInnerSteps = 300;
inline constexpr unsigned kLoopThreads = 16 * 32;

static __global__ void empty() {}

static __global__ void spin() {
  for (const long long start = clock64(); clock64() - start < kSpinCycles;) {
  }
}

static __global__ void add(const float* x, float* y) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  y[i] += x[i];
}

static __global__ void sum_normals(float* sums) {
  const unsigned path = blockIdx.x * kThreads + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(1234, path, 0, &state);
  float sum = 0;
  for (int i = 0; i < kNormals / 4; ++i) {
    const float4 z = curand_normal4(&state);
    sum += z.x + z.y + z.z + z.w;
  }
  sums[path] = sum;
}

__host__ __device__ inline std::uint32_t loop_from(std::uint32_t value, int outer, int inner) {
  for (int i = 0; i < outer; ++i) {
    for (int j = 0; j < inner; ++j) value = value * 31 + max((i + j) % 4, (i + j) % 3) + 2;
  }
  return value;
}

static __global__ void loops(std::uint32_t* results, int outer, int inner) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  results[thread] = loop_from(thread, outer, inner);
}

static __global__ void twice(const float* x, float* y, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}

// One step of a linear congruential generator. As an argument, it keeps steps from being folded.
struct Step {
  std::uint32_t factor = 1'664'525;
  std::uint32_t term = 1'013'904'223;
};

static __global__ void advance(const std::uint32_t* x, std::uint32_t* y, std::size_t n, Step step,
                               int steps) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= n) return;
  std::uint32_t value = x[i];
  for (int done = 0; done < steps; ++done) value = value * step.factor + step.term;
  y[i] = value;
}

inline unsigned blocks_for(std::size_t n) { return (n + kThreads - 1) / kThreads; }

inline void launch_twice(const float* x, float* y, std::size_t n, cudaStream_t stream) {
  twice<<<blocks_for(n), kThreads, 0, stream>>>(x, y, n);
}
inline void launch_advance(const std::uint32_t* x, std::uint32_t* y, std::size_t n, int steps,
                           cudaStream_t stream) {
  advance<<<blocks_for(n), kThreads, 0, stream>>>(x, y, n, {}, steps);
}
inline void launch_empty(cudaStream_t stream) { empty<<<1, 1, 0, stream>>>(); }
inline void launch_spin(cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(); }
inline void launch_add(const float* x, float* y, std::size_t n, cudaStream_t stream) {
  add<<<n / kThreads, kThreads, 0, stream>>>(x, y);
}
inline void launch_normals(float* sums, cudaStream_t stream) {
  sum_normals<<<kPaths / kThreads, kThreads, 0, stream>>>(sums);
}
inline void launch_loops(std::uint32_t* results, cudaStream_t stream) {
  loops<<<16, 32, 0, stream>>>(results, kOuterSteps, kInnerSteps);
}

// With no `storage`, it only returns how many bytes of it are needed.
inline std::size_t launch_sort(void* storage, std::size_t bytes, const std::uint32_t* keys,
                               std::uint32_t* sorted, std::size_t n, cudaStream_t stream) {
  cub::DeviceRadixSort::SortKeys(storage, bytes, keys, sorted, static_cast<int>(n), 0, 32, stream);
  return bytes;
}

}  // namespace suite
