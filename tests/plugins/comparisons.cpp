// Writes given values into one output, and compares them with a reference of another type or size.
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <harness/plugin.hpp>

#include <cmath>
#include <cstdio>

namespace {

using harness::Check;
using harness::Context;
using harness::Workload;

constexpr std::size_t kCount = 100;

// `written` and `expected` are functions of the index. A negative tolerance means `equal`.
template <class T, class Written, class Expected>
Workload compared(Context& ctx, Written written, Expected expected, double tolerance = -1) {
  const auto y = ctx.output<T>("y", kCount);
  return {.cpu =
              [=] {
                for (std::size_t i = 0; i < kCount; ++i) y.data()[i] = static_cast<T>(written(i));
              },
          .check =
              [=](Check& check) {
                tolerance < 0 ? check.equal(y, expected)
                              : check.near(y, expected, {.abs = tolerance});
              }};
}

template <class Number>
auto all(Number value) {
  return [=](std::size_t) { return value; };
}

template <class First, class Rest>
auto first_then(First first, Rest rest) {
  return [=](std::size_t i) -> double { return i == 0 ? first : rest; };
}

Workload with_nans(Context& ctx, const std::string& form) {
  const auto y = ctx.output<float>("y", kCount);
  const auto fill = [=](float* values, cudaStream_t) {
    for (std::size_t i = 0; i < kCount; ++i) values[i] = i % 2 == 0 ? NAN : 1;
  };
  return {.cpu = [=] { fill(y.data(), nullptr); },
          .check =
              [=](Check& check) {
                if (form == "nan_equal")
                  return check.equal(y, check.reference<float>(kCount, fill));
                if (form == "nan_meant")
                  return check.equal_nan(y, check.reference<float>(kCount, fill));
                float worst = 0;
                for (std::size_t i = 0; i < kCount; ++i)
                  worst = std::max(worst, std::abs(y.host()[i] - 1));
                check.that(worst < 1e-3, "the error is too large");
              }};
}

Workload updated(Context& ctx, float step) {
  const auto y = ctx.inout<float>("y", kCount);
  return {.cpu =
              [=] {
                for (std::size_t i = 0; i < kCount; ++i) y.data()[i] += step;
              },
          .check =
              [=](Check& check) {
                check.near(y, [&](std::size_t i) { return y.initial()[i] + 1e-4F; }, {.abs = 1e-3});
              }};
}

Workload like_poison(Context& ctx, bool writes) {
  const auto y = ctx.output<std::int16_t>("y", kCount);
  return {.cpu = [=] { std::fill_n(y.data(), writes ? kCount : 0, -11); },
          .check = [=](Check& check) { check.equal(y, all(-11)); }};
}

// Seeded values, converted by `convert` and held to the type's own tolerance.
template <class From, class To, class Convert>
Workload converted(Context& ctx, Convert convert, std::size_t unwritten = kCount) {
  const auto x = ctx.input<From>("x", kCount);
  const auto y = ctx.output<To>("y", kCount);
  return {.cpu =
              [=] {
                for (std::size_t i = 0; i < kCount; ++i) {
                  if (i != unwritten) y.data()[i] = convert(0.3F * static_cast<float>(x.data()[i]));
                }
              },
          .check =
              [=](Check& check) {
                check.near(y,
                           [&](std::size_t i) { return 0.3F * static_cast<float>(x.host()[i]); });
              }};
}

Workload long_sum(Context& ctx) {
  const auto y = ctx.output<float>("y", 1);
  return {
      .cpu = [=] { y.data()[0] = 4702; },
      .check =
          [=](Check& check) { check.near(y, all(4700), harness::tolerance_for<float>(1 << 26)); }};
}

// y = x + w, where the set-up copies w, and the launch may write past y unless w is still the same.
Workload with_weights(Context& ctx, const std::string& form) {
  const auto x = form == "overruns_on_others"
                     ? ctx.input<int>("x", kCount, harness::range(0, 9), harness::fixed)
                     : ctx.input<int>("x", kCount, harness::range(0, 9));
  const auto w = ctx.input<int>("w", kCount, harness::range(0, 9));
  const auto y = ctx.output<int>("y", kCount);
  const std::vector packed(w.host(), w.host() + kCount);
  return {.cpu =
              [=] {
                for (std::size_t i = 0; i < kCount; ++i) y.data()[i] = x.data()[i] + packed[i];
                if (form != "packs_weights" && !std::equal(packed.begin(), packed.end(), w.data()))
                  y.data()[kCount] = 0;
              },
          .check =
              [=](Check& check) {
                check.equal(y, [&](std::size_t i) { return x.host()[i] + w.host()[i]; });
              }};
}

// Its second launch is wrong once in a job, and every launch writes to scratch.
Workload once_wrong(Context& ctx) {
  const auto y = ctx.output<int>("y", 1);
  const auto scratch = ctx.scratch<int>("scratch", 1);
  return {.cpu =
              [=, launches = std::make_shared<int>(0)] {
                std::FILE* first_time = ++*launches == 2 ? std::fopen("happened", "wx") : nullptr;
                y.data()[0] = scratch.data()[0] = first_time == nullptr ? 1 : 2;
                if (first_time != nullptr) std::fclose(first_time);
              },
          .check = [=](Check& check) { check.equal(y, all(1)); }};
}

Workload setup(Context& ctx) {
  using Fp8 = __nv_fp8_e4m3;
  const auto form = ctx.param<std::string>("form");
  const auto to_fp8 = [](float value) { return Fp8(value); };
  if (form == "fp8_rounded") return converted<__nv_fp8_e5m2, Fp8>(ctx, to_fp8);
  if (form == "fp8_one_unwritten") return converted<Fp8, Fp8>(ctx, to_fp8, 2);
  if (form == "fp8_wrong") return compared<Fp8>(ctx, all(0.5F), all(1.0F));
  if (form == "bfloat16_rounded") return converted<float, __nv_bfloat16>(ctx, __float2bfloat16_rn);
  if (form == "bfloat16_cut") return converted<float, __nv_bfloat16>(ctx, __float2bfloat16_rz);
  if (form == "long_sum_off_by_two") return long_sum(ctx);
  if (form == "packs_weights" || form.starts_with("overruns_")) return with_weights(ctx, form);
  if (form == "once_wrong_with_scratch") return once_wrong(ctx);
  if (form == "int_wraps") return compared<int>(ctx, all(705'032'704), all(5'000'000'000));
  if (form == "unsigned_wraps")
    return compared<unsigned>(ctx, all(705'032'704), all(5'000'000'000U));
  if (form == "float_overflows") return compared<float>(ctx, all(INFINITY), all(1e60));
  if (form == "int_cut") return compared<int>(ctx, all(1), all(1.5));
  if (form == "rounded") return compared<float>(ctx, all(0.1F), all(0.1));
  if (form == "sentinel") return compared<unsigned>(ctx, all(~0U), all(-1));
  if (form == "rightly_zero") return compared<float>(ctx, all(0), all(0), 1e-3);
  if (form == "zeros") return compared<float>(ctx, all(0), all(4e-6), 1e-2);
  if (form == "masked_zeros")
    return compared<float>(ctx, first_then(-INFINITY, 0), first_then(-INFINITY, 4e-6), 1e-2);
  if (form == "mostly_zeros")
    return compared<float>(ctx, first_then(1, 0), first_then(1, 1e-4), 1e-3);
  if (form == "flushed") return compared<float>(ctx, first_then(1, 0), first_then(1, 1e-30), 1e-3);
  if (form == "infinite") return compared<float>(ctx, all(INFINITY), all(INFINITY), 1e-3);
  if (form == "close") return compared<double>(ctx, first_then(1.25, 1), all(1), 0.5);
  if (form == "two_wrong")
    return compared<double>(
        ctx, [](std::size_t i) { return i == 3    ? 1.5
                                        : i == 70 ? 1e5
                                                  : 1; }, all(1), 1e-3);
  if (form.starts_with("nan_")) return with_nans(ctx, form);
  if (form.starts_with("minus_11")) return like_poison(ctx, form == "minus_11");
  return updated(ctx, form == "no_update" ? 0 : 1e-4F);
}

}  // namespace

HARNESS_PLUGIN("comparisons", "Compares in a sound or an unsound way", setup,
               harness::text_param("form", "rounded", "The way"))
