// A GPU's clock moves in small steps, for seconds at a time, and work bound by the SMs follows it.
#pragma once

#include "result/case.hpp"

namespace harness {

// The largest step that a card is known to take while it reports a steady clock.
inline constexpr double kClockStep = 0.008;

// Sets `scaled_to_mhz` where the runs show that the time follows the clock, and `clock_margin`
// where they all ran at one clock, and so show nothing of its steps.
void allow_for_clock(Timing& timing, int nominal_mhz);

}  // namespace harness
