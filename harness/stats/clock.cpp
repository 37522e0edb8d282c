#include "stats/clock.hpp"

#include <algorithm>

namespace harness {

void allow_for_clock(Timing& timing) {
  constexpr double kLeastStep = 0.002;  // counts of one clock differ by less than this share
  timing.clock_margin = 0;
  if (std::ssize(timing.sm_clock_mhz) != run_count(timing)) return;
  const auto [low, high] = std::ranges::minmax(timing.sm_clock_mhz);
  if (high < low * (1 + kLeastStep)) timing.clock_margin = kClockStep;
}

}  // namespace harness
