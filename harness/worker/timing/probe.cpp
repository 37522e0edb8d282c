#include "worker/timing/probe.hpp"

#include <cmath>

#include "base/stopwatch.hpp"
#include "protocol/timer_choice.hpp"
#include "worker/device/tracer.hpp"

namespace harness::worker {
namespace {

// Long enough for work that does not wait for the stream to show itself.
constexpr double kHoldNs = 150e3;
// The host may be descheduled at any moment, so no conclusion rests on one try.
constexpr int kTries = 3;
// Waiting for an idle device takes a microsecond or two.
constexpr double kLongestTailNs = 15e3;

void hold() {
  for (const Stopwatch watch; watch.elapsed_ns() < kHoldNs;) {
  }
}

struct Direct {
  double host_ns;  // inside the launch function
  double events_ns;
  double wall_ns;
  double tail_ns;  // waiting for the device after the stream had finished
};

class Probe {
 public:
  Probe(Instruments& instruments, Tracing* tracing, VerifiedSetup& setup, Cache cache)
      : instruments_(instruments),
        tracing_(tracing),
        setup_(setup),
        memory_(setup.memory()),
        cache_(cache) {}

  Direct launch_directly() {
    prepare_and_wait(instruments_, setup_, cache_);
    instruments_.record_start(0);
    const Stopwatch watch;
    setup_.launch();
    const double host_ns = watch.elapsed_ns();
    instruments_.record_end(0);
    instruments_.wait_for_end(0);
    const double stream_ns = watch.elapsed_ns();
    memory_.wait();
    const double wall_ns = watch.elapsed_ns();
    setup_.audit();
    return {host_ns, instruments_.elapsed_ns(0), wall_ns, wall_ns - stream_ns};
  }

  // A launch that waits for the device cannot return while a gate holds its stream.
  bool blocks_host(const Direct& direct) {
    if (2 * direct.host_ns > kGateBoundNs) return true;
    for (int i = 0; i < (direct.host_ns > 10e6 ? 1 : kTries); ++i) {
      prepare_and_wait(instruments_, setup_, Cache::warm);
      instruments_.close_gate(2 * direct.host_ns + 0.5e6);
      instruments_.record_start(0);
      setup_.launch();
      const bool waited = instruments_.has_started(0);
      finish();
      if (!waited) return false;
    }
    return true;
  }

  Trace trace_launch(bool gated) {
    prepare_and_wait(instruments_, setup_, Cache::warm);
    tracing_->start(tracer::Detail::causes);
    if (gated) instruments_.close_gate(kGateBoundNs);
    instruments_.mark();
    setup_.launch();
    instruments_.mark();
    if (gated) hold();
    instruments_.open_gate();
    memory_.wait();
    Trace trace = tracing_->stop();
    setup_.audit();
    return trace;
  }

  // Whether something is still running when the stream has finished. A trace has no record of a
  // host function on another stream.
  bool outlasts_stream(Direct direct) {
    for (int i = 1; i < kTries && direct.tail_ns > kLongestTailNs; ++i) direct = launch_directly();
    return direct.tail_ns > kLongestTailNs;
  }

  // Without a trace, work that does not wait for the stream shows by starting early, so that
  // restoring and poisoning undo it.
  bool starts_early() {
    if (setup_.prepare_may_block()) return false;
    const std::string usual = setup_.digest();
    instruments_.close_gate(10e6);
    setup_.prepare();
    setup_.launch();
    hold();
    instruments_.open_gate();
    memory_.wait();
    if (setup_.digest() == usual) return false;
    launch_directly();
    return setup_.digest() == usual;
  }

  // A caching allocator grows at first and then stops. A leak goes on.
  void require_no_leak(std::int64_t grown_bytes) {
    for (int i = 0; i < 2 * kTries && grown_bytes > 0; ++i) {
      tracing_->start(tracer::Detail::causes);
      setup_.prepare();  // which may be where the plugin frees
      memory_.wait();
      setup_.launch();
      memory_.wait();
      grown_bytes = tracing_->stop().grown_bytes;
      setup_.audit();
    }
    if (grown_bytes > 0) throw Failure{.fault = Fault::leak, .leaked_bytes = grown_bytes};
  }

  // By what this host needs to launch an empty kernel, and to wait for it.
  double allowance_ns(const Plan& plan) {
    double call_ns = INFINITY;
    double wall_ns = INFINITY;
    for (int i = 0; i <= kTries; ++i) {
      memory_.wait();
      const Stopwatch watch;
      instruments_.mark();
      call_ns = std::min(call_ns, watch.elapsed_ns());
      memory_.wait();
      wall_ns = std::min(wall_ns, watch.elapsed_ns());
    }
    // An interpreter also takes a while to reach its first operation.
    const double dispatch_ns = setup_.dispatch_ns();
    return harness::allowance_ns(wall_ns + dispatch_ns, call_ns + dispatch_ns,
                                 plan.operations > 0 ? plan.operations : 16, plan.launch_ns);
  }

 private:
  void finish() {
    instruments_.open_gate();
    memory_.wait();
    setup_.audit();
  }

  Instruments& instruments_;
  Tracing* tracing_;
  VerifiedSetup& setup_;
  Memory& memory_;
  Cache cache_;
};

}  // namespace

void prepare_and_wait(Instruments& instruments, VerifiedSetup& setup, Cache cache) {
  setup.wait_for_decoy();
  setup.prepare();
  if (cache == Cache::cold) instruments.flush_l2();
  setup.memory().wait();
}

Plan probe_gpu(Instruments& instruments, Tracing* tracing, VerifiedSetup& setup, Cache cache,
               Outcome& outcome) {
  Probe probe(instruments, tracing, setup, cache);
  const Direct direct = probe.launch_directly();
  Plan plan{.launch_ns = direct.wall_ns};
  // Without concurrent access, the host may not touch managed memory while a gate's kernel runs.
  plan.wall_only = outcome.state.late_threads ||
                   (setup.has_managed_memory() && !instruments.shares_managed_memory());
  if (is_slow(plan)) {
    plan.wall_only = plan.wall_only || direct.host_ns > direct.wall_ns / 2;
    plan.escapes = direct.events_ns < direct.wall_ns * 0.99;
    outcome.samples[Timer::wall] = {std::round(direct.wall_ns)};
    outcome.series[kHostNs] = {direct.host_ns};
    if (!plan.escapes) outcome.samples[Timer::events] = {direct.events_ns};
  } else if (tracing != nullptr) {
    plan.wall_only = plan.wall_only || probe.blocks_host(direct);
    const Trace trace = probe.trace_launch(!plan.wall_only);
    plan.escapes = escapes_marks(trace) || probe.outlasts_stream(direct);
    // Managed memory moves on queues of the driver's choosing.
    plan.one_queue = !plan.wall_only && !plan.escapes && !setup.has_managed_memory() &&
                     keeps_to_one_stream(trace);
    plan.operations = count_operations(trace);
    outcome.kernels = kernels_of(trace);
    if (plan.operations == 0 && trace.complete && !plan.wall_only) {
      throw Failure{Fault::no_gpu_work, "the launch ran no kernel and no copy"};
    }
    probe.require_no_leak(trace.grown_bytes);
  } else {
    plan.wall_only = plan.wall_only || probe.blocks_host(direct);
    plan.escapes = probe.outlasts_stream(direct) || (!plan.wall_only && probe.starts_early());
  }
  plan.allowance_ns = probe.allowance_ns(plan);
  return plan;
}

}  // namespace harness::worker
