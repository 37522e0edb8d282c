// CUB's radix sort as a workload, checked on the GPU.
#pragma once

#include <harness/plugin.hpp>

#include "launches.cuh"

namespace suite {

// Both totals stay 0 for a sort: the keys out of order, and the difference of two unordered hashes.
static __global__ void audit_sort(const std::uint32_t* keys, const std::uint32_t* sorted,
                                  std::size_t n, unsigned long long* totals) {
  const auto hash = [](unsigned long long key) {
    key = (key + 1) * 0xD6E8FEB86659FD93;
    return (key ^ key >> 32) * 0xD6E8FEB86659FD93;
  };
  unsigned long long difference = 0;
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    if (i > 0 && sorted[i - 1] > sorted[i]) atomicAdd(&totals[0], 1);
    difference += hash(keys[i]) - hash(sorted[i]);
  }
  atomicAdd(&totals[1], difference);
}

inline harness::Workload sorting(harness::Context& ctx, std::size_t n) {
  const auto keys = ctx.input<std::uint32_t>("keys", n);
  const auto sorted = ctx.output<std::uint32_t>("sorted", n);
  const auto storage =
      ctx.scratch("storage", launch_sort(nullptr, 0, keys.data(), sorted.data(), n, nullptr));
  return {
      .items = n,
      .gpu =
          [=](cudaStream_t stream) {
            launch_sort(storage.data(), storage.bytes(), keys.data(), sorted.data(), n, stream);
          },
      .check =
          [=](harness::Check& check) {
            const auto totals = check.reference<unsigned long long>(
                2, [&](unsigned long long* values, cudaStream_t stream) {
                  harness::require(cudaMemsetAsync(values, 0, 2 * sizeof *values, stream),
                                   "cudaMemsetAsync");
                  audit_sort<<<256, kThreads, 0, stream>>>(keys.data(), sorted.data(), n, values);
                });
            check.that(totals.host()[0] == 0, "the keys are out of order");
            check.that(totals.host()[1] == 0, "the sorted keys are not a permutation of the input");
          },
  };
}

}  // namespace suite
