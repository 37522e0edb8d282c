// A GPU's clock moves in small steps, for seconds at a time, and work bound by the SMs follows it.
#pragma once

#include "result/case.hpp"

namespace harness {

// The largest step that a card is known to take while it reports a steady clock.
inline constexpr double kClockStep = 0.008;

// Sets `clock_margin` where all runs had one clock, and so show nothing of its steps.
void allow_for_clock(Timing& timing);

}  // namespace harness
