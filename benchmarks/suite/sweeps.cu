// The kernels that are swept over sizes. `twice` is checked on the host, and the others on the GPU.
#include <harness/plugin.hpp>

#include "sorting.cuh"

namespace suite {
namespace {

harness::Workload doubling(harness::Context& ctx, std::size_t n) {
  const auto x = ctx.input<float>("x", n);
  const auto y = ctx.output<float>("y", n);
  return {
      .bytes = 2 * x.bytes(),
      .gpu = [=](cudaStream_t stream) { launch_twice(x.data(), y.data(), n, stream); },
      .check =
          [=](harness::Check& check) {
            check.equal(y, [&](std::size_t i) { return 2 * x.host()[i]; });
          },
  };
}

harness::Workload advancing(harness::Context& ctx, std::size_t n, int steps) {
  const auto x = ctx.input<std::uint32_t>("x", n);
  const auto y = ctx.output<std::uint32_t>("y", n);
  return {
      .items = n,
      .gpu = [=](cudaStream_t stream) { launch_advance(x.data(), y.data(), n, steps, stream); },
      .check =
          [=](harness::Check& check) {
            // Any number of steps is one step, with another factor and term.
            const Step one;
            Step all{1, 0};
            for (int i = 0; i < steps; ++i)
              all = {all.factor * one.factor, all.term * one.factor + one.term};
            const auto leap = [&](std::uint32_t* values, cudaStream_t stream) {
              advance<<<blocks_for(n), kThreads, 0, stream>>>(x.data(), values, n, all, 1);
            };
            check.equal(y, check.reference<std::uint32_t>(n, leap));
          },
  };
}

harness::Workload setup(harness::Context& ctx) {
  if (!ctx.on_gpu()) ctx.skip("the sweeps measure GPU timers");
  const auto kernel = ctx.param<std::string>("kernel");
  const auto n = ctx.param<std::size_t>("n");
  if (kernel == "advance") return advancing(ctx, n, ctx.param<int>("steps"));
  return kernel == "twice" ? doubling(ctx, n) : sorting(ctx, n);
}

}  // namespace
}  // namespace suite

HARNESS_PLUGIN("sweeps", "Three kernels by which long jobs are compared", suite::setup,
               harness::choice_param("kernel", {"twice", "advance", "sort"}, "The kernel"),
               harness::int_param("n", 1 << 20, "Elements").min(1),
               harness::int_param("steps", 360, "Steps that `advance` takes").min(1))
