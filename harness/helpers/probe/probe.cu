// The workload of `harness doctor`. With `overrun` it writes one element too many, into memory that
// another allocation would own if the sanitizer added no padding.
#include <harness/plugin.hpp>

namespace {

constexpr int kCount = 128;

__global__ void count_up(int* values) { values[threadIdx.x] = static_cast<int>(threadIdx.x); }

harness::Workload setup(harness::Context& ctx) {
  const int written = ctx.param<bool>("overrun") ? kCount + 1 : kCount;
  const auto values = ctx.output<int>("values", kCount);
  ctx.scratch<int>("neighbour", kCount);
  return {
      .gpu = [=](cudaStream_t stream) { count_up<<<1, written, 0, stream>>>(values.data()); },
      .cpu =
          [=] {
            for (int i = 0; i < written; ++i) values.data()[i] = i;
          },
      .check = [=](harness::Check& check) { check.equal(values, [](std::size_t i) { return i; }); },
  };
}

}  // namespace

HARNESS_PLUGIN("probe", "The self-test", setup,
               harness::bool_param("overrun", false, "Plant an overrun"))
