// Times launches on the GPU, with each timer that a case's plan allows.
#pragma once

#include "cuda/trace/trace.hpp"
#include "worker/kernels/instruments.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

class GpuSampler {
 public:
  GpuSampler(cudaStream_t stream, Memory& memory, bool can_trace);

  // Whether a kernel launched under tracing really leaves a record.
  bool can_trace() const { return can_trace_; }

  // As Backend's.
  Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome);
  void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place, Outcome& outcome);
  double sm_clock_mhz() { return instruments_.count_mhz(); }
  void flush_l2() { instruments_.flush_l2(); }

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
  Instruments instruments_;
  bool can_trace_;
  std::map<Timer, double> tick_ns_;
  int traced_ = 0;  // samples since tracing began
};

}  // namespace harness::worker
