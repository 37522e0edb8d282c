// The threads that a plugin starts, as /proc shows them.
#pragma once

#include <set>

namespace harness::worker {

using Threads = std::set<int>;

// How long threads get to end, before they are taken for a pool that stays.
inline constexpr double kThreadAsleepS = 0.05;
inline constexpr double kThreadRunningS = 2;

// Those that are alive now are the worker's own, and the functions below leave them out.
void claim_threads();

// Without those that are already on their way out.
Threads plugin_threads();

// Waits until no thread of the plugin's is running and all but the `earlier` have ended. It gives
// up after `asleep_s` in which none ran, or after `most_s`. Returns whether it saw that state.
bool await_threads(const Threads& earlier, double asleep_s, double most_s);

}  // namespace harness::worker
