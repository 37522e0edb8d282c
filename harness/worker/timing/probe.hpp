// Finds out how a workload behaves on the GPU, and so which timers can be trusted for it.
#pragma once

#include "worker/device/tracer.hpp"
#include "worker/kernels/instruments.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

inline constexpr double kGateBoundNs = 100e6;

// The tracer, as far as timing uses it.
class Tracing {
 public:
  virtual ~Tracing() = default;
  virtual void start(tracer::Detail detail) = 0;
  virtual Trace stop() = 0;
};

// Launches any decoy, prepares a launch, and leaves the device idle.
void prepare_and_wait(Instruments& instruments, VerifiedSetup& setup, Cache cache);

// As Backend's. `kernels` are those of one steady launch, unless `tracing` is null.
Plan probe_gpu(Instruments& instruments, Tracing* tracing, VerifiedSetup& setup, Cache cache,
               Outcome& outcome);

}  // namespace harness::worker
