// How much a case is measured, from the top down: the runs of a job, the set-ups of a run, and the
// samples of a set-up. The noise lies between runs, so there are several, and each is kept short.
#pragma once

#include <algorithm>

#include "protocol/messages.hpp"

namespace harness {

// Runs. Each case gets `Policy::runs`. A strategy then chooses further ones while the budget lasts.

struct Policy {
  int runs = 4;                    // at least
  double precision = 0.005;        // the half-width of the 95% interval to aim for, as a share
  std::optional<double> budget_s;  // for further runs
};

inline constexpr int kMostRuns = 1000;

// The seconds for further runs: of cases whose interval could mislead, and of all the others.
struct Budget {
  double first_s = 0;
  double later_s = 0;
};

// `required_s` is what the required runs took. Workers are costly to start, so an interval that
// could not mislead is narrowed only for a user who has asked for a budget or a precision.
constexpr Budget budget_of(const Policy& policy, double required_s) {
  const double seconds = policy.budget_s.value_or(std::max(1.5, required_s / 4));
  return {seconds, policy.budget_s || policy.precision != Policy{}.precision ? seconds : 0};
}

// Without --budget, the further runs of `ab` end at either of these.
inline constexpr double kAbBudgetPerSideS = 15;
inline constexpr int kAbMostRuns = 64;

// Workers that start together: at most, and at least for further runs, where the budget allows.
inline constexpr std::size_t kWaveSize = 4;
inline constexpr std::size_t kFurtherWaveSize = 3;

// Set-ups. A case's first run measures its launch, and that decides the rest.

// A launch this long gets one set-up and one sample in each run, and no tracing.
inline constexpr double kSlowNs = 250e6;

constexpr bool is_slow(const Plan& plan) { return plan.launch_ns >= kSlowNs; }

// The host is noisier than the device, so a time on its clock gets more of everything.
constexpr bool shows_wall(const Plan& plan) { return plan.wall_only || plan.shown == Timer::wall; }

constexpr int setups_per_run(const Plan& plan) {
  return is_slow(plan) ? 1 : shows_wall(plan) && plan.launch_ns < 200e3 ? 3 : 2;
}

// Where buffers lie moves a short launch's time by about 1%, and a fresh set-up would get the last
// one's pages again. So each set-up's lie further on, and a run covers several places.
constexpr std::size_t offset_of_setup(const Plan& plan, int setup) {
  return plan.launch_ns < 1e6 ? static_cast<std::size_t>(setup) * (22 << 20) : 0;
}

// Where a set-up stands in its run.
struct Place {
  int index = 0;
  int count = 1;
  bool is_first() const { return index == 0; }
  bool is_last() const { return index + 1 == count; }
};

// Whether later runs may time a process's first launch, and so launch a slow case only once.
constexpr bool first_is_steady(double first_ns, double steady_ns) {
  return steady_ns >= kSlowNs && first_ns <= steady_ns * 1.005 && first_ns >= steady_ns * 0.995;
}

// Samples.

// The most samples of the shown timer that a further run can use, judged by the first run.
int samples_wanted(const Timing& timing);

// The samples of one timer in one set-up.
int samples_in(const Plan& plan, Timer timer, Place place);

// The wall samples to add to `taken` in a row, of which the first held the host for `host_ns`.
int further_wall_samples(const Plan& plan, int taken, double host_ns);

}  // namespace harness
