// The timers of other tools, whose files each hold one process, and so one run.
#pragma once

#include <algorithm>

#include "result/case.hpp"

namespace harness {

// Stands in for a time of 0 wherever one is divided by. A mean may be far under a nanosecond.
inline constexpr double kLeastNs = 0.001;

// The standard deviation between processes to assume of one run, as a share of its time. NVBench's
// is the most that reruns of a suite showed. 0 for a timer of our own.
inline double assumed_noise(Timer timer, double ns) {
  if (timer == Timer::gbench) return 0.02;
  return timer == Timer::nvbench || timer == Timer::nvbench_samples ? std::max(0.012, 50 / ns) : 0;
}

inline bool is_foreign(Timer timer) { return assumed_noise(timer, 1) > 0; }

}  // namespace harness
