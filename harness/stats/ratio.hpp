// The ratio of two cases' times, and how sure it is.
#pragma once

#include "result/case.hpp"

namespace harness {

// New over old.
struct Ratio {
  Timer timer = Timer::wall;
  double old_ns = 0;
  double new_ns = 0;
  double value = 1;              // always new_ns / old_ns
  std::optional<Interval> ci95;  // needs two runs a side
  double p_value = 1;            // that nothing changed
  double runs = 0;               // on the side with fewer
  double tick_ns = 0;
  std::array<std::size_t, 2> strays{};  // the runs that each side's time leaves out

  // What the test was made from, on the scale of logarithms.
  struct Test {
    double shift = 0;     // nearer to 0 than `value` says, where strays cast doubt on that
    double variance = 0;  // of the shift
    double freedom = 0;
    double weight = 0;  // the variance of the shift over that of one run
  } test;
};

// The shown timer, or where the sides differ the more inclusive one that both have: the wall clock
// if either shows it, or a stored `blend`.
std::optional<Timer> common_timer(const Timing& a, const Timing& b);

// Welch's test on the runs of the common timer. Nothing without one.
std::optional<Ratio> ratio_of(const Timing& before, const Timing& after);

}  // namespace harness
