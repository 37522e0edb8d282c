#include "protocol/timer_choice.hpp"

#include <algorithm>
#include <cmath>

#include "stats/estimate.hpp"

namespace harness {
namespace {

// What tracing adds to the work, as measured on Hopper cards.
constexpr double kTracingPerOperationNs = 400;
constexpr double kTracingPerBlockNs = 0.05;
// Events include 2 to 3 µs of their own, so a trace is the better timer while it adds less than
// this.
constexpr double kHarmlessNs = 1000;
constexpr double kHarmlessShare = 0.001;
// An excess over the untraced time that is not noise, whatever was expected.
constexpr double kDistortion = 1.02;
// Events see this much that is not the workload's. A wider gap is work that a
// trace has no record of, such as a host function in the stream.
constexpr double kEventsGapNs = 15e3;
constexpr double kGapShare = 0.03;

// Of the GPU's own two, or else the wall clock.
Timer device_timer(std::map<Timer, Runs>& runs, double tracing_ns) {
  const Timer untraced = runs.contains(Timer::events) ? Timer::events : Timer::wall;
  if (!runs.contains(Timer::cupti)) return untraced;
  const double traced_ns = time_of(runs[Timer::cupti]);
  const double untraced_ns = time_of(runs.at(untraced));
  // The expected cost decides where it can, because a choice by noise would change between runs.
  const bool harmless = tracing_ns <= std::max(kHarmlessNs, untraced_ns * kHarmlessShare);
  if (traced_ns > (harmless ? untraced_ns * kDistortion : untraced_ns - kHarmlessNs))
    return untraced;
  if (untraced == Timer::wall ||
      untraced_ns - traced_ns <= kEventsGapNs + untraced_ns * kGapShare) {
    return Timer::cupti;
  }
  runs.erase(Timer::cupti);
  return untraced;
}

}  // namespace

double tracing_cost_ns(std::int64_t operations, const std::vector<Kernel>& kernels) {
  double blocks = 0;
  for (const Kernel& kernel : kernels) {
    blocks += static_cast<double>(kernel.calls) * volume_of(kernel.grid);
  }
  return static_cast<double>(operations) * kTracingPerOperationNs + blocks * kTracingPerBlockNs;
}

Timer choose_timer(std::map<Timer, Runs>& runs, const Plan& plan, double tracing_ns) {
  if (plan.wall_only) return Timer::wall;
  const Timer device = device_timer(runs, tracing_ns);
  const double gap_ns = time_of(runs.at(Timer::wall)) - time_of(runs.at(device));
  return gap_ns <= plan.allowance_ns ? device : Timer::wall;
}

}  // namespace harness
