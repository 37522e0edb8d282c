// Finds out how a workload behaves on the GPU, and so which timers can be trusted for it.
#pragma once

#include "worker/kernels/instruments.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

inline constexpr double kGateBoundNs = 100e6;

// Prepares a launch, and leaves the device idle.
void settle(Instruments& instruments, Setup& setup, Cache cache);

// As Backend's. `kernels` are those of one steady launch, where it was traced.
Plan probe_gpu(Instruments& instruments, VerifiedSetup& setup, Cache cache, bool can_trace,
               Outcome& outcome);

}  // namespace harness::worker
