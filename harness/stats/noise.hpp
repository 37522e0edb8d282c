// The noise in a series of results. A result is its level plus normal noise. In some series it
// falls at random on that level or on a second one above it. Or else it is an outlier, of any size.
// All values are logarithms.
#pragma once

#include <cstddef>
#include <vector>

namespace harness {

struct Noise {
  double deviation = 0;
  double second_level = 0;  // its height above the first; 0 where there is none
};

// By how much a change of level must lower the sum of squared deviations in a series of `count`.
double cost_of_change(std::size_t count);

struct Placement {
  bool on_second_level = false;
  bool is_outlier = false;
  double distance = 0;  // from the nearer level; negative below it
};

struct NoiseFit {
  Noise noise;
  std::vector<Placement> placements;  // of each value
};

// Takes the noise from the differences between neighbours, on which steps have little effect, and
// then finds the levels that explain the series best. Values that stand apart together get a level
// of their own only if they are too many to be outliers by chance. It needs two values, and a
// positive `least`, below which the deviation does not go.
NoiseFit fit_noise(const std::vector<double>& values, double least);

}  // namespace harness
