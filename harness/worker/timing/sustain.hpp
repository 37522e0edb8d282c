// Times a workload on a device that has settled under it.
#pragma once

#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

// Adds a whole run's samples to `outcome`, with the clock, the power and the energy of a launch.
void sample_sustained(Backend& backend, VerifiedSetup& setup, Plan plan, Cache cache,
                      Outcome& outcome);

}  // namespace harness::worker
