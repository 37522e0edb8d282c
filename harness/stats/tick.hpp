// The step of a timer, which bounds what its samples can tell apart. None counts as under 16 ns.
#pragma once

#include "result/case.hpp"

namespace harness {

// A short launch's time moves between processes by about this many ticks, so less is no change.
inline constexpr double kFewTicks = 3;

// As measured; or, in a file that does not say, the grid that the samples lie on.
double tick_of(const Timing& timing, Timer timer);

// The tick that a comparison of the two must allow for.
double tick_between(const Timing& a, const Timing& b, Timer timer);

}  // namespace harness
