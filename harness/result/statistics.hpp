// From raw samples to the time that is reported. The noise lies between runs, so a run counts once.
#pragma once

#include "result/case.hpp"

namespace harness {

// The step of the GPU's timers.
inline constexpr double kTickNs = 32;

// The standard error of a median of normal values is at most this many times that of their mean.
inline constexpr double kMedianError = 1.25;

// The median, interpolated between tied values so that it moves by less than a timer's tick. With
// no ties it is the usual median. `values` must not be empty.
double median(std::vector<double> values);

std::vector<double> run_medians(const Runs& runs);

struct Mean {
  double count = 0;
  double value = 0;
  double variance = 0;  // of the mean itself; 0 for a single value
};

Mean mean_of(const std::vector<double>& values);

// Sets `median_ns` and `ci95_ns` from the runs of the shown timer.
void summarize(Timing& timing);

}  // namespace harness
