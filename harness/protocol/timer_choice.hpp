// Which timer a case shows.
#pragma once

#include "protocol/messages.hpp"

namespace harness {

// How much tracing is expected to add to a launch.
double tracing_cost_ns(std::int64_t operations, const std::vector<Kernel>& kernels);

// The timer to show, given each one's runs. Removes from `runs` a trace that is seen to miss work
// in the stream.
Timer choose_timer(std::map<Timer, Runs>& runs, const Plan& plan, double tracing_ns);

// What calling and waiting may add to a launch's device time before the host's part counts: twice
// what they add to an empty kernel, the cost of queueing the first few operations, and 1%.
constexpr double allowance_ns(double empty_wall_ns, double empty_call_ns, std::int64_t operations,
                              double launch_ns) {
  return 2 * empty_wall_ns +
         empty_call_ns * static_cast<double>(std::min<std::int64_t>(operations, 16)) +
         launch_ns / 100;
}

}  // namespace harness
