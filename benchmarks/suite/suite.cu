// The eight-case suite as a plugin. Large outputs are checked on the GPU.
#include <harness/plugin.hpp>

#include "sorting.cuh"

namespace suite {
namespace {

__global__ void add_two(const float* x, float* y, std::size_t n) {
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    y[i] = 2 + x[i];
  }
}

__global__ void sum_normals_in_doubles(float* sums) {
  const unsigned path = blockIdx.x * kThreads + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(1234, path, 0, &state);
  double sum = 0;
  for (int i = 0; i < kNormals / 2; ++i) {
    const double radius = sqrt(-2 * log((curand(&state) + 0.5) * 0x1p-32));
    const double turns = (curand(&state) + 0.5) * 0x1p-31;
    sum += radius * (sinpi(turns) + cospi(turns));
  }
  sums[path] = static_cast<float>(sum);
}

harness::Workload adding(harness::Context& ctx, std::size_t n) {
  const auto x = ctx.input<float>("x", n);
  const auto y = ctx.inout<float>("y", n, harness::constant(2));
  return {
      .bytes = 3 * x.bytes(),
      .gpu = [=](cudaStream_t stream) { launch_add(x.data(), y.data(), n, stream); },
      .check =
          [=](harness::Check& check) {
            check.equal(y, check.reference<float>(n, [&](float* sums, cudaStream_t stream) {
              add_two<<<1024, kThreads, 0, stream>>>(x.data(), sums, n);
            }));
          },
  };
}

harness::Workload normals(harness::Context& ctx) {
  const auto sums = ctx.output<float>("sums", kPaths);
  return {
      .items = kPaths * kNormals,
      .gpu = [=](cudaStream_t stream) { launch_normals(sums.data(), stream); },
      .check =
          [=](harness::Check& check) {
            const auto expected =
                check.reference<float>(kPaths, [](float* values, cudaStream_t stream) {
                  sum_normals_in_doubles<<<kPaths / kThreads, kThreads, 0, stream>>>(values);
                });
            check.near(sums, expected, {.abs = 2e-3});
          },
  };
}

harness::Workload looping(harness::Context& ctx) {
  const auto results = ctx.output<std::uint32_t>("results", kLoopThreads);
  return {
      .gpu = [=](cudaStream_t stream) { launch_loops(results.data(), stream); },
      .check =
          [=](harness::Check& check) {
            // The result is linear in the thread's number.
            const std::uint32_t first = loop_from(0, kOuterSteps, kInnerSteps);
            const std::uint32_t slope = loop_from(1, kOuterSteps, kInnerSteps) - first;
            check.equal(results, [&](std::uint32_t thread) { return first + slope * thread; });
          },
  };
}

harness::Workload setup(harness::Context& ctx) {
  if (!ctx.on_gpu()) ctx.skip("the suite measures GPU timers");
  const auto name = ctx.param<std::string>("case");
  if (name == "empty") return {.gpu = launch_empty};
  if (name == "spin10us") return {.gpu = launch_spin};
  if (name.starts_with("add")) {
    return adding(ctx, scaled(name == "add1M" ? 1 << 20 : 1 << 26, kThreads));
  }
  if (name.starts_with("sort")) return sorting(ctx, scaled(name == "sort64K" ? 1 << 16 : 1 << 25));
  return name == "mc1M" ? normals(ctx) : looping(ctx);
}

}  // namespace
}  // namespace suite

HARNESS_PLUGIN("suite", "Eight cases by which timers are compared", suite::setup,
               harness::choice_param("case",
                                     {"empty", "spin10us", "add1M", "add64M", "sort64K", "sort32M",
                                      "mc1M", "loops300"},
                                     "The case"))
