// The benchmark of the histories that `run.py` makes. Their commits change mix.h.
#include <harness/plugin.hpp>

#include <array>
#include <cstdint>

#include "mix.h"

// Only the low byte counts, so that the reference is a small table.
__host__ __device__ std::uint32_t mixed(std::uint32_t value) {
  value &= 255;
  // Left to itself, nvcc unrolls each count differently, which can undo a planted slowdown.
#ifdef __CUDA_ARCH__
#pragma unroll 10
#endif
  for (int round = 0; round < kRounds; ++round) value = value * (2 * value + 1) + kSalt;
  return value;
}

__global__ void mix(const std::uint32_t* x, std::uint32_t* y, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = mixed(x[i]);
}

harness::Workload setup(harness::Context& ctx) {
  const auto n = ctx.param<std::size_t>("n");
  const auto x = ctx.input<std::uint32_t>("x", n);
  const auto y = ctx.output<std::uint32_t>("y", n);
  return {
      .gpu =
          [=](cudaStream_t stream) {
            mix<<<harness::blocks_for(n, 256), 256, 0, stream>>>(x.data(), y.data(), n);
          },
      .cpu =
          [=] {
            for (std::size_t i = 0; i < n; ++i) y.data()[i] = mixed(x.data()[i]);
          },
      .check =
          [=](harness::Check& check) {
            std::array<std::uint32_t, 256> table{};
            for (std::uint32_t low = 0; low < table.size(); ++low) table[low] = mixed(low);
            check.equal(y, [&](std::size_t i) { return table[x.host()[i] & 255]; });
          },
  };
}

HARNESS_PLUGIN("mix", "Mixes each value many times", setup,
               harness::int_param("n", 1 << 20, "Elements"))
