#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"
#include "stats/student.hpp"
#include "stats/tick.hpp"

namespace harness {
namespace {

// Until so many runs have been made for each stray, the strays may yet prove to be a level.
constexpr int kRunsPerRareStray = 10;

std::vector<double> run_times(const Timing& timing, Timer timer, double tick_ns) {
  const Runs& runs = timing.runs.at(timer);
  std::vector<double> times;
  times.reserve(runs.size());
  for (const Run& run : runs) times.push_back(centre_of_run(run, tick_ns));
  return times;
}

// No number of runs at one clock would narrow the margin for its steps, so it is left out.
bool is_within(const Timing& timing, double share, double ticks) {
  return timing.ci95_ns &&
         (*timing.ci95_ns)[1] - timing.time_ns * (1 + timing.clock_margin) <=
             std::max(share * timing.time_ns, ticks * tick_of(timing, timing.timer));
}

}  // namespace

std::vector<double> run_times(const Timing& timing, Timer timer) {
  return run_times(timing, timer, tick_of(timing, timer));
}

Estimate estimate_of(const Timing& timing, Timer timer) {
  const double tick_ns = tick_of(timing, timer);
  Estimate estimate;
  estimate.kept = run_times(timing, timer, tick_ns);
  estimate.strays = take_strays(estimate.kept, estimate.kept.size() / 4, tick_ns);
  estimate.ns = mean_of(estimate.kept).value;
  return estimate;
}

double time_of(const Runs& runs) {
  Timing timing;
  timing.runs[timing.timer] = runs;
  return estimate_of(timing, timing.timer).ns;
}

void summarize(Timing& timing) {
  const Estimate estimate = estimate_of(timing, timing.timer);
  const bool whole = !is_foreign(timing.timer);  // means may be fractions of a nanosecond
  timing.time_ns = whole ? std::round(estimate.ns) : estimate.ns;
  timing.ci95_ns.reset();
  if (estimate.kept.size() < 2) return;

  const Mean mean = mean_of(estimate.kept);
  const double half = std::max(t_95(mean.count - 1) * kCentreError * std::sqrt(mean.variance),
                               tick_of(timing, timing.timer) / 2) +
                      timing.clock_margin * estimate.ns;
  const double low = std::max(0.0, estimate.ns - half);
  const double high = estimate.ns + half;
  timing.ci95_ns = whole ? Interval{std::floor(low), std::ceil(high)} : Interval{low, high};
}

bool is_precise(const Timing& timing, double precision) {
  return is_within(timing, precision, kFewTicks / 2) &&
         std::ssize(estimate_of(timing, timing.timer).strays) * kRunsPerRareStray <=
             run_count(timing);
}

bool can_mislead(const Timing& timing, double precision) {
  return !is_within(timing, kMisleadingWidth * precision, kFewTicks);
}

}  // namespace harness
