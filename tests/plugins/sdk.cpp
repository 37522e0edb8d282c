// Uses every kind of parameter and fill that the SDK has, and checks what it gets.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <harness/plugin.hpp>

#include <algorithm>
#include <array>

namespace {

template <class T>
bool spreads_over(const harness::Buffer<T>& values, double low, double high) {
  const auto [least, most] =
      std::minmax_element(values.host(), values.host() + values.size(),
                          [](T a, T b) { return static_cast<float>(a) < static_cast<float>(b); });
  const double slack = (high - low) / 10;
  const auto near = [&](T value, double edge) {
    return std::abs(static_cast<float>(value) - edge) < slack;
  };
  return static_cast<float>(*least) >= low && static_cast<float>(*most) <= high &&
         near(*least, low) && near(*most, high);
}

harness::Workload setup(harness::Context& ctx) {
  constexpr std::size_t kCount = 1001;
  const auto halves = ctx.input<__half>("halves", kCount);
  const auto bfloats = ctx.input<__nv_bfloat16>("bfloats", kCount, harness::range(2.0, 4));
  const auto doubles =
      ctx.input<double>("doubles", kCount, harness::range(-5.0, 5), harness::Memory::pinned);
  const auto bytes = ctx.input<std::int8_t>("bytes", kCount, harness::range(-3, 3));
  const auto given = ctx.input<int>("given", 3, std::array{4, 5, 6});
  const auto counted = ctx.inout<int>("counted", kCount, [](std::size_t i) { return i; });
  const auto wide = ctx.output<std::uint64_t>("wide", 1);
  const bool wrap = ctx.param<bool>("wrap");
  const auto scale = ctx.param<double>("scale");
  const auto own = std::make_shared<int>(0);
  constexpr std::uint64_t kLarge = 5'000'000'000;
  return {
      .cpu =
          [=] {
            if (++*own != 1 || counted.data()[9] != 9) {
              throw harness::Error("a launch saw the last one's state");
            }
            for (std::size_t i = 0; i < kCount; ++i) counted.data()[i] *= bytes.data()[i];
            *wide.data() = wrap ? static_cast<std::uint32_t>(kLarge) : kLarge;
          },
      .reset = [=](cudaStream_t) { *own = 0; },
      .check =
          [=](harness::Check& check) {
            check.that(spreads_over(halves, -1, 1) && spreads_over(bfloats, 2, 4) &&
                           spreads_over(doubles, -5, 5) && spreads_over(bytes, -3, 3),
                       "a fill is outside its range, or does not span it");
            check.equal(given, std::vector{4, 5, 6});
            check.equal(counted, check.reference<int>(kCount, [&](int* values, cudaStream_t) {
              for (std::size_t i = 0; i < kCount; ++i)
                values[i] = bytes.host()[i] * counted.initial()[i];
            }));
            check.equal(wide, [&](std::size_t) { return kLarge; });
            check.metric("scale", scale);
            check.metric("not_a_number", std::nan(""));
          },
  };
}

}  // namespace

HARNESS_PLUGIN("sdk", "Exercises the SDK", setup,
               harness::real_param("scale", 1, "A real").min(0).max(10),
               harness::bool_param("wrap", false, "Count in 32 bits"),
               harness::choice_param("colour", {"red", "green"}, "A choice"))
