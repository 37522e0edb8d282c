// Steps and slow drift in a series of times. All values are logarithms.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

namespace harness {

inline constexpr std::size_t kFewestForShifts = 3;

struct Shift {
  bool is_step = true;   // or else drift
  std::size_t at = 0;    // the first value after it began
  std::size_t last = 0;  // the first value after it ended
  double size = 0;
  double error = 0;  // the standard error of the size
  // The places that fit a step about as well.
  std::size_t earliest = 0;
  std::size_t latest = 0;
};

struct Changes {
  // Those larger than the threshold, in order. Smaller steps that add up to more are drift.
  std::vector<Shift> shifts;
  // Where the newest values stand far apart, but are too few to be a step.
  std::optional<Shift> newest;
  // Where the newest values fall at random on two levels.
  std::optional<std::array<double, 2>> levels;
};

// The noise is taken from the series, but its standard deviation is at least `least_noise`.
Changes changes_in(const std::vector<double>& values, double least_noise, double threshold);

}  // namespace harness
