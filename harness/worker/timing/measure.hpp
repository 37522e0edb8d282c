// One run of a case: its set-ups, and the samples of each.
#pragma once

#include "worker/verify/input_trials.hpp"

namespace harness::worker {

// Adds the samples and the plan to `outcome`. A case's first run makes the plan, and tries the
// ratio.
void measure(Backend& backend, const Request& request, Outcome& outcome, const FreshSetup& fresh,
             const std::function<void()>& tear_down);

}  // namespace harness::worker
