#include "compare/times.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "result/foreign_timers.hpp"
#include "stats/tick.hpp"

namespace harness {
namespace {

constexpr double kAlarmingRatio = 1.10;
constexpr double kMostRunsToAdvise = 1000;
// Fewer runs may all have fallen on one level. They are no ground to give up, nor to stop at a
// change that is under so many half-widths beyond the threshold.
constexpr double kRunsToKnowNoise = 8;
constexpr double kClearMargin = 5;

// So many ticks, as the logarithm of a ratio.
double ticks_of(const Ratio& ratio, double ticks) {
  return std::log1p(ticks * ratio.tick_ns / std::min(ratio.old_ns, ratio.new_ns));
}

// How far from no change the whole interval must lie for `same`.
double reach_of_same(const Ratio& ratio, double threshold) {
  return std::max(std::log1p(threshold), ticks_of(ratio, kFewTicks));
}

// Two ticks, and a little for the noise.
bool is_a_few_ticks(const Ratio& ratio) {
  return std::abs(std::log(ratio.value)) < ticks_of(ratio, kFewTicks - 0.75);
}

double half_width_of(const Ratio& ratio) { return std::log(ratio.ci95.value()[1] / ratio.value); }

Verdict judge(const Ratio& ratio, double threshold, double cutoff) {
  if (!ratio.ci95) return Verdict::inconclusive;
  const double size = std::abs(std::log(ratio.value));
  const double half = half_width_of(ratio);
  if (size - half > std::log1p(threshold) && !is_a_few_ticks(ratio)) {
    if (ratio.p_value > cutoff) return Verdict::inconclusive;
    return ratio.value > 1 ? Verdict::slower : Verdict::faster;
  }
  return size + half <= reach_of_same(ratio, threshold) ? Verdict::same : Verdict::inconclusive;
}

// The runs a side that would narrow the interval's half-width to `room`.
double runs_for(const Ratio& ratio, double room) {
  return ratio.runs * std::pow(half_width_of(ratio) / room, 2);
}

std::string advice_on(const Ratio& ratio, double threshold) {
  if (is_foreign(ratio.timer)) return "more files a side, in a folder, would narrow the interval";
  const double room = std::abs(std::abs(std::log(ratio.value)) - reach_of_same(ratio, threshold));
  const double runs = ratio.ci95 ? std::max(2 * ratio.runs, std::ceil(runs_for(ratio, room))) : 4;
  return runs <= kMostRunsToAdvise
             ? fmt::format("about {} runs a side would settle it (--runs, or harness ab)", runs)
             : "too noisy, or too close to the threshold; a wider --threshold would settle it";
}

// Nothing where every run was disturbed.
std::optional<Timing> calm_runs_of(const Timing& timing, Timer timer) {
  Timing calm;
  calm.timer = timer;
  calm.tick_ns = timing.tick_ns;
  const Runs& runs = timing.runs.at(timer);
  const std::set<std::size_t> disturbed(timing.disturbed_runs.begin(), timing.disturbed_runs.end());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (disturbed.contains(i)) continue;
    calm.runs[timer].push_back(runs[i]);
  }
  return calm.runs.empty() ? std::nullopt : std::optional(calm);
}

// Disturbed runs may neither make a change nor hide a slowdown, so the others have the last word.
void weigh_disturbances(CaseDiff& pair, double cutoff) {
  const Timing& was = *pair.before->timing;
  const Timing& is = *pair.after->timing;
  if (was.disturbed_runs.empty() && is.disturbed_runs.empty()) return;
  const std::optional<Timing> old_calm = calm_runs_of(was, pair.ratio->timer);
  const std::optional<Timing> new_calm = calm_runs_of(is, pair.ratio->timer);
  const Ratio calm = ratio_of(old_calm.value_or(was), new_calm.value_or(is)).value();
  if (pair.verdict != Verdict::slower && new_calm &&
      judge(calm, pair.threshold, cutoff) == Verdict::slower) {
    pair.verdict = Verdict::slower;
    pair.ratio = calm;
    pair.evidence.emplace_back("compared without the disturbed runs, which hid the slowdown");
    return;
  }
  if (pair.verdict != Verdict::slower && pair.verdict != Verdict::faster) return;
  const bool slower = pair.verdict == Verdict::slower;
  const Timing& slow = slower ? is : was;
  if (slow.disturbed_runs.empty()) return;
  const double shift = std::log(pair.ratio->value);
  const bool calm_runs_agree = std::log(calm.value) / shift >= 0.5 &&
                               std::abs(std::log(calm.value)) > std::log1p(pair.threshold);
  // With no calm run, a change stands only where the other side was disturbed as well.
  if ((slower ? new_calm : old_calm) ? calm_runs_agree
                                     : !(slower ? was : is).disturbed_runs.empty()) {
    return;
  }
  pair.verdict = Verdict::inconclusive;
  pair.evidence.push_back(fmt::format(
      "only the slower side's disturbed runs show it ({}); a run on an idle GPU would settle it",
      fmt::join(slow.disturbances, ", ")));
}

}  // namespace

void judge_times(CaseDiff& pair, double cutoff) {
  const Verdict by_all_runs = pair.verdict = judge(*pair.ratio, pair.threshold, cutoff);
  weigh_disturbances(pair, cutoff);
  const Ratio& ratio = *pair.ratio;
  if (by_all_runs == Verdict::inconclusive && pair.verdict == by_all_runs) {
    pair.evidence.push_back(advice_on(ratio, pair.threshold));
  }
  if (pair.verdict == Verdict::same && std::abs(ratio.value - 1) > pair.threshold) {
    pair.evidence.push_back(
        fmt::format("the change is under {} ticks of {:g} ns", kFewTicks, ratio.tick_ns));
  }
  for (const auto& [side, strays] : {std::pair{"old", ratio.strays[0]}, {"new", ratio.strays[1]}}) {
    if (strays == 0) continue;
    pair.evidence.push_back(
        fmt::format("the {} time leaves out {} stray run{}", side, strays, strays == 1 ? "" : "s"));
  }
}

bool is_alarming(const CaseDiff& pair) {
  const Ratio& ratio = pair.ratio.value();
  const double least = std::exp(ratio.test.shift) + 1e-9;
  return least >= kAlarmingRatio && least > 1 + pair.threshold && !is_a_few_ticks(ratio);
}

bool more_runs_may_decide(const CaseDiff& pair, int most_runs) {
  if (!pair.ratio || pair.verdict == Verdict::same) return false;
  const Ratio& ratio = *pair.ratio;
  const double beyond = std::abs(std::log(ratio.value)) - std::log1p(pair.threshold);
  if (pair.verdict != Verdict::inconclusive) {
    return ratio.runs < kRunsToKnowNoise && beyond < kClearMargin * half_width_of(ratio);
  }
  if (ratio.runs >= most_runs || (ratio.value < 1 && is_impossible(*pair.after))) return false;
  if (ratio.runs < kRunsToKnowNoise || !ratio.ci95 || is_alarming(pair)) return true;
  // At best, the truth is either no change at all or the change that the runs show.
  const double room = std::max(reach_of_same(ratio, pair.threshold), beyond);
  return runs_for(ratio, room) <= most_runs;
}

}  // namespace harness
