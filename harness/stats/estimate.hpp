// From a case's samples to its time: the one estimator behind stopping, reports, baselines and
// diffs. The noise lies between runs, so a run counts once.
#pragma once

#include "result/case.hpp"

namespace harness {

// Each run's time, in the order of the runs. Every figure here is computed from these.
std::vector<double> run_times(const Timing& timing, Timer timer);

struct Estimate {
  double ns = 0;  // the mean of `kept`; a median would jump between the levels of processes
  std::vector<double> kept;
  std::vector<double> strays;  // at most a quarter of the runs; more are a level of their own
};

Estimate estimate_of(const Timing& timing, Timer timer);

// The same for samples with no other facts about them.
double time_of(const Runs& runs);

// Sets `time_ns` and `ci95_ns` from the runs of the shown timer.
void summarize(Timing& timing);

// Both take a summarized timing, and the interval's half-width to aim for, as a share of the time.
// A precise case gains nothing from further runs. One that can mislead is far from precise.
bool is_precise(const Timing& timing, double precision);
bool can_mislead(const Timing& timing, double precision);

// How many times the aim an interval must exceed to mislead.
inline constexpr double kMisleadingWidth = 4;

}  // namespace harness
