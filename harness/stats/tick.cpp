#include "stats/tick.hpp"

#include <algorithm>
#include <cmath>

#include "result/foreign_timers.hpp"

namespace harness {
namespace {

// CUPTI rescales ticks to the host's clock, which leaves a sample up to this far off the grid.
constexpr double kJitterNs = 2;
// Reading a clock takes longer than the finest, and any samples would seem to lie on a finer grid.
constexpr int kFinestNs = 16;
constexpr int kCoarsestNs = 2048;

bool lies_on(const Runs& runs, double tick_ns) {
  const auto on_grid = [&](double ns) {
    constexpr double kFloatError = 2e-7;  // events come as floats
    return std::abs(ns - tick_ns * std::round(ns / tick_ns)) <= kJitterNs + kFloatError * ns;
  };
  return std::ranges::all_of(runs,
                             [&](const Run& run) { return std::ranges::all_of(run, on_grid); });
}

// The smallest step within a run, if every sample is a whole number of such steps; or else 0.
double grid_shown_by(const Runs& runs) {
  double step = INFINITY;
  for (Run run : runs) {
    std::sort(run.begin(), run.end());
    for (std::size_t i = 1; i < run.size(); ++i) {
      if (run[i] - run[i - 1] > 2 * kJitterNs) step = std::min(step, run[i] - run[i - 1]);
    }
    if (step < kFinestNs - 2 * kJitterNs) return 0;
  }
  for (const int jitter : {0, 1, -1, 2, -2, 3, -3, 4, -4}) {
    const double tick_ns = std::round(step) + jitter;
    if (tick_ns >= kFinestNs && tick_ns <= kCoarsestNs && lies_on(runs, tick_ns)) return tick_ns;
  }
  return 0;
}

// 0 if it is neither measured nor shown.
double known_tick(const Timing& timing, Timer timer) {
  if (is_foreign(timer)) return kLeastNs;  // its times are means of many launches
  const auto measured = timing.tick_ns.find(timer);
  return measured != timing.tick_ns.end() && measured->second > 0
             ? std::max<double>(measured->second, kFinestNs)
             : grid_shown_by(timing.runs.at(timer));
}

// Where no run shows a step. Only powers of two are tried, as the GPUs' counters have them: any
// few numbers share some other divisor.
double grid_under(const Runs& a, const Runs& b) {
  for (int tick_ns = kCoarsestNs; tick_ns > kFinestNs; tick_ns /= 2) {
    if (lies_on(a, tick_ns) && lies_on(b, tick_ns)) return tick_ns;
  }
  return kFinestNs;
}

}  // namespace

double tick_of(const Timing& timing, Timer timer) {
  const double known = known_tick(timing, timer);
  return known > 0 ? known : grid_under(timing.runs.at(timer), {});
}

double tick_between(const Timing& a, const Timing& b, Timer timer) {
  const double known = std::max(known_tick(a, timer), known_tick(b, timer));
  return known > 0 ? known : grid_under(a.runs.at(timer), b.runs.at(timer));
}

}  // namespace harness
