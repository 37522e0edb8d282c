// Times launches on the GPU, and finds out which timers can be trusted for a workload.
#pragma once

#include "worker/gpu/instruments.hpp"
#include "worker/setup.hpp"
#include "worker/trace.hpp"

namespace harness::worker {

class Meter {
 public:
  Meter(cudaStream_t stream, Memory& memory, bool can_trace);

  // Whether a kernel launched under tracing really leaves a record.
  bool can_trace() const { return can_trace_; }

  // As Backend's. `kernels` are those of one steady launch, where it was traced.
  Plan probe(Setup& setup, Cache cache, Outcome& outcome);
  void sample(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome);
  int sm_clock_mhz() { return instruments_.count_mhz(); }

 private:
  struct Direct {
    double host_ns;  // inside the launch function
    double events_ns;
    double wall_ns;
    double tail_ns;  // waiting for the device after the stream had finished
  };

  void settle(Setup& setup, bool poison, Cache cache);
  Direct launch_directly(Setup& setup, Cache cache);
  bool blocks_host(Setup& setup, const Direct& direct);
  Trace trace_launch(Setup& setup, bool gated);
  bool escapes_untraced(Setup& setup, Cache cache, bool gated);
  void require_no_leak(Setup& setup, std::int64_t grown_bytes);

  Run sample_queued(Setup& setup, const Plan& plan, Cache cache, Timer timer);
  void sample_directly(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome);
  Run trace_directly(Setup& setup, const Plan& plan, Cache cache);

  Memory& memory_;
  Instruments instruments_;
  bool can_trace_;
};

}  // namespace harness::worker
