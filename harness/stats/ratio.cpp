#include "stats/ratio.hpp"

#include <algorithm>
#include <cmath>

#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "stats/student.hpp"
#include "stats/tick.hpp"

namespace harness {
namespace {

constexpr double kLeastVariance = 1e-24;  // its square must still be above 0

constexpr double kFreedomOfAssumed = 100;

// The runs that the test counts, with the variance as a share of their mean's square. A stray that
// lies where the other side's runs do counts again: both sides may be falling on the same two
// levels, each with its own luck.
Mean tested(const Estimate& own, const Estimate& other, Timer timer, double tick_ns) {
  std::vector<double> times = own.kept;
  std::ranges::copy_if(own.strays, std::back_inserter(times), [&](double ns) {
    return std::abs(ns - other.ns) < std::abs(ns - own.ns) / 4;
  });
  Mean mean = mean_of(times);
  mean.value = std::max(mean.value, kLeastNs);
  const double rounding = tick_ns * tick_ns / 12 / mean.count;  // equal ticks hide some scatter
  mean.variance =
      std::max(std::max(mean.variance, rounding) / (mean.value * mean.value), kLeastVariance);
  if (mean.count == 1) mean.variance += std::pow(assumed_noise(timer, mean.value), 2);
  return mean;
}

Ratio ratio_on(const Timing& before, const Timing& after, Timer timer) {
  const Estimate old_side = estimate_of(before, timer);
  const Estimate new_side = estimate_of(after, timer);
  Ratio ratio;
  ratio.timer = timer;
  ratio.old_ns = std::max(old_side.ns, kLeastNs);
  ratio.new_ns = std::max(new_side.ns, kLeastNs);
  ratio.value = ratio.new_ns / ratio.old_ns;
  ratio.strays = {old_side.strays.size(), new_side.strays.size()};
  ratio.tick_ns = tick_between(before, after, timer);
  const Runs& old_runs = before.runs.at(timer);
  const Runs& new_runs = after.runs.at(timer);
  ratio.runs = static_cast<double>(std::min(old_runs.size(), new_runs.size()));

  const Mean was = tested(old_side, new_side, timer, ratio.tick_ns);
  const Mean is = tested(new_side, old_side, timer, ratio.tick_ns);
  const double shift = std::log(ratio.value);
  const double tested_shift = std::log(is.value / was.value);
  const double variance = was.variance + is.variance;
  Ratio::Test& test = ratio.test;
  test.shift = std::clamp(tested_shift, std::min(shift, 0.0), std::max(shift, 0.0));

  // Equal samples are one measurement, not two that happen to agree.
  if (old_runs == new_runs) {
    ratio.ci95 = {ratio.value, ratio.value};
  } else if ((ratio.runs >= 2 || is_foreign(timer)) &&
             std::isfinite(variance + shift + tested_shift)) {
    test.variance = variance;
    test.weight = 1 / was.count + 1 / is.count;
    const auto doubt = [](const Mean& side) {
      return side.variance * side.variance / (side.count > 1 ? side.count - 1 : kFreedomOfAssumed);
    };
    test.freedom = variance * variance / (doubt(was) + doubt(is));
    const double half =
        std::min(t_95(test.freedom) * std::sqrt(variance) + std::abs(shift - tested_shift), 100.0);
    ratio.ci95 = {std::exp(shift - half), std::exp(shift + half)};
    ratio.p_value = t_tails(test.shift / std::sqrt(variance), test.freedom);
  }
  return ratio;
}

}  // namespace

std::optional<Timer> common_timer(const Timing& a, const Timing& b) {
  const auto shared = [&](Timer timer) {
    return timer != Timer::blend && a.runs.contains(timer) && b.runs.contains(timer);
  };
  for (const Timer timer : {std::max(a.timer, b.timer), Timer::wall, Timer::events, Timer::cupti,
                            std::min(a.timer, b.timer)}) {
    if (shared(timer)) return timer;
  }
  return std::nullopt;
}

std::optional<Ratio> ratio_of(const Timing& before, const Timing& after) {
  const std::optional<Timer> timer = common_timer(before, after);
  if (!timer) return std::nullopt;
  return ratio_on(before, after, *timer);
}

}  // namespace harness
