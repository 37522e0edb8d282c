// Times launches on the GPU, with each timer that a case's plan allows.
#pragma once

#include "cuda/trace/trace.hpp"
#include "worker/kernels/instruments.hpp"
#include "worker/timing/probe.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

class GpuSampler {
 public:
  // `tracing` is null where there is none.
  GpuSampler(Instruments& instruments, Memory& memory, Tracing* tracing);

  // Whether a kernel launched under tracing really leaves a record.
  bool can_trace() const { return tracing_ != nullptr; }

  // As Backend's.
  Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome);
  void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place, Outcome& outcome);
  LaunchCost cost_of(Setup& setup, Cache cache);

 private:
  void queue(VerifiedSetup& setup, const Plan& plan, Cache cache, Timer timer, int count);
  void sample_wall(VerifiedSetup& setup, const Plan& plan, Cache cache, int count, bool with_events,
                   Outcome& outcome);
  void trace_directly(VerifiedSetup& setup, Cache cache, int count);
  bool trace_for_escapes(VerifiedSetup& setup, const Plan& plan, Cache cache, int count,
                         Outcome& outcome);
  void add_events(int count, Outcome& outcome);
  void add_traced(const Trace& trace, bool timed, Outcome& outcome);

  Memory& memory_;
  Instruments& instruments_;
  Tracing* tracing_;
  std::map<Timer, double> tick_ns_;
  std::vector<bool>
      marked_;  // for each pair of marks since tracing began: whether it holds a sample
};

}  // namespace harness::worker
