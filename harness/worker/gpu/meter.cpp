#include "worker/gpu/meter.hpp"

#include <cmath>

#include "worker/gpu/tracer.hpp"
#include "worker/sampling.hpp"
#include "worker/wall_timer.hpp"

namespace harness::worker {
namespace {

// The driver's queue holds about a thousand operations, and the host waits when it is full.
constexpr std::int64_t kOperationsPerBatch = 400;
constexpr std::int64_t kOwnOperationsPerSample = 8;
constexpr double kGateBoundNs = 100e6;
// Long enough for work that does not wait for the stream to show itself.
constexpr double kHoldNs = 150e3;
// The host may be descheduled at any moment, so no conclusion rests on one try.
constexpr int kTries = 3;

void hold() {
  for (const Stopwatch watch; watch.elapsed_ns() < kHoldNs;) {
  }
}

void append(Outcome& outcome, Timer timer, const Run& run) {
  if (run.empty()) return;
  Run& all = outcome.samples[timer];
  all.insert(all.end(), run.begin(), run.end());
}

// Nothing where a record was lost or a sample has no work in it.
Run spans_of(const Trace& trace, int count) {
  Run run = sample_spans(trace);
  const bool whole = trace.complete && std::ssize(run) == count &&
                     std::find(run.begin(), run.end(), 0) == run.end();
  return whole ? run : Run{};
}

}  // namespace

Meter::Meter(cudaStream_t stream, Memory& memory, bool can_trace)
    : memory_(memory), instruments_(stream), can_trace_(can_trace) {
  memory_.wait();
  if (!can_trace_) return;
  // This also pays for CUPTI's first use now, while no case is being timed.
  tracer::start(tracer::Detail::device);
  instruments_.mark();
  memory_.wait();
  can_trace_ = !tracer::stop().spans.empty();
}

void Meter::settle(Setup& setup, bool poison, Cache cache) {
  setup.prepare(poison);
  if (cache == Cache::cold) instruments_.flush_l2();
  memory_.wait();
}

Meter::Direct Meter::launch_directly(Setup& setup, Cache cache) {
  settle(setup, true, cache);
  instruments_.record_start(0);
  const Stopwatch watch;
  setup.launch();
  const double host_ns = watch.elapsed_ns();
  instruments_.record_end(0);
  instruments_.wait_for_end(0);
  const double stream_ns = watch.elapsed_ns();
  memory_.wait();
  const double wall_ns = watch.elapsed_ns();
  return {host_ns, instruments_.elapsed_ns(0), wall_ns, wall_ns - stream_ns};
}

// A launch that waits for the device cannot return while a gate holds its stream.
bool Meter::blocks_host(Setup& setup, const Direct& direct) {
  if (direct.host_ns > 10e6 && direct.host_ns > direct.wall_ns / 2) return true;
  for (int i = 0; i < kTries; ++i) {
    settle(setup, false, Cache::warm);
    instruments_.close_gate(std::min(2 * direct.host_ns + 0.5e6, kGateBoundNs));
    instruments_.record_start(0);
    setup.launch();
    const bool waited = instruments_.has_started(0);
    instruments_.open_gate();
    memory_.wait();
    if (!waited) return false;
  }
  return true;
}

Trace Meter::trace_launch(Setup& setup, bool gated) {
  settle(setup, false, Cache::warm);
  tracer::start(tracer::Detail::causes);
  if (gated) instruments_.close_gate(kGateBoundNs);
  instruments_.mark();
  setup.launch();
  instruments_.mark();
  if (gated) hold();
  instruments_.open_gate();
  memory_.wait();
  return tracer::stop();
}

// Without a trace, work on another stream shows in two ways. It is still running when the stream
// has finished; or it starts early, so that restoring and poisoning undo it.
bool Meter::escapes_untraced(Setup& setup, Cache cache, bool gated) {
  bool outlasts = true;
  for (int i = 0; i < kTries && outlasts; ++i) {
    outlasts = launch_directly(setup, cache).tail_ns > 15e3;
  }
  if (outlasts || !gated) return outlasts;

  const std::string usual = setup.digest();
  instruments_.close_gate(10e6);
  setup.prepare(true);
  setup.launch();
  hold();
  instruments_.open_gate();
  memory_.wait();
  if (setup.digest() == usual) return false;
  launch_directly(setup, cache);
  return setup.digest() == usual;
}

// A caching allocator grows at first and then stops. A leak goes on.
void Meter::require_no_leak(Setup& setup, std::int64_t grown_bytes) {
  for (int i = 0; i < 2 * kTries && grown_bytes > 0; ++i) {
    tracer::start(tracer::Detail::causes);
    setup.prepare(false);  // which may be where the plugin frees
    memory_.wait();
    setup.launch();
    memory_.wait();
    grown_bytes = tracer::stop().grown_bytes;
  }
  if (grown_bytes > 0) throw Failure{.fault = Fault::leak, .leaked_bytes = grown_bytes};
}

Plan Meter::probe(Setup& setup, Cache cache, Outcome& outcome) {
  const Direct direct = launch_directly(setup, cache);
  Plan plan{.launch_ns = direct.wall_ns};
  if (is_slow(plan)) {
    plan.blocks = direct.host_ns > direct.wall_ns / 2;
    plan.escapes = direct.events_ns < direct.wall_ns * 0.99;
    outcome.samples[Timer::wall] = {std::round(direct.wall_ns)};
    if (!plan.escapes) outcome.samples[Timer::events] = {direct.events_ns};
    return plan;
  }
  plan.blocks = blocks_host(setup, direct);
  if (!can_trace_) {
    plan.escapes = escapes_untraced(setup, cache, !plan.blocks);
    return plan;
  }
  const Trace trace = trace_launch(setup, !plan.blocks);
  plan.escapes = escapes_marks(trace);
  // Managed memory moves on queues of the driver's choosing.
  plan.one_queue = !plan.blocks && !setup.has_managed_memory() && keeps_to_one_stream(trace);
  plan.operations = count_operations(trace);
  outcome.kernels = kernels_of(trace);
  if (plan.operations == 0 && trace.complete && !plan.blocks) {
    throw Failure{Fault::no_gpu_work, "the launch ran no kernel and no copy"};
  }
  require_no_leak(setup, trace.grown_bytes);
  return plan;
}

Run Meter::sample_queued(Setup& setup, const Plan& plan, Cache cache, Timer timer) {
  const bool traced = timer == Timer::cupti;
  const int count = samples_per_setup(plan, timer);
  // Untraced, the number of operations is unknown; the host takes 2 µs or more for each.
  const auto operations =
      plan.operations > 0 ? plan.operations : static_cast<std::int64_t>(plan.launch_ns / 2e3);
  const std::int64_t batch =
      setup.prepare_may_block()
          ? 1
          : std::max<std::int64_t>(1, kOperationsPerBatch / (operations + kOwnOperationsPerSample));

  if (traced) tracer::start(tracer::Detail::device);
  for (int i = 0; i < count; ++i) {
    const bool last = i + 1 == count;
    setup.prepare(last);
    if (i % batch == 0) instruments_.close_gate(kGateBoundNs);
    if (cache == Cache::cold) instruments_.flush_l2();
    traced ? instruments_.mark() : instruments_.record_start(i);
    setup.launch();
    traced ? instruments_.mark() : instruments_.record_end(i);
    if (last || (i + 1) % batch == 0) {
      instruments_.open_gate();
      memory_.wait();
    }
  }
  if (traced) return spans_of(tracer::stop(), count);
  Run run(count);
  for (int i = 0; i < count; ++i) run[i] = instruments_.elapsed_ns(i);
  return run;
}

void Meter::sample_directly(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome) {
  const int count = std::max(samples_per_setup(plan, Timer::wall),
                             plan.escapes ? 0 : samples_per_setup(plan, Timer::events));
  int pair = -1;
  const auto prepare = [&](bool last) {
    settle(setup, last, cache);
    instruments_.record_start(++pair);
  };
  const auto work = [&] {
    setup.launch();
    instruments_.record_end(pair);
    memory_.wait();
  };
  append(outcome, Timer::wall, time_wall(count, prepare, work));
  for (int i = 0; i < count && !plan.escapes; ++i) {
    outcome.samples[Timer::events].push_back(instruments_.elapsed_ns(i));
  }
}

Run Meter::trace_directly(Setup& setup, const Plan& plan, Cache cache) {
  const int count = samples_per_setup(plan, Timer::cupti);
  tracer::start(tracer::Detail::device);
  for (int i = 0; i < count; ++i) {
    settle(setup, i + 1 == count, cache);
    instruments_.mark();
    memory_.wait();
    setup.launch();
    memory_.wait();
    instruments_.mark();
  }
  memory_.wait();
  return spans_of(tracer::stop(), count);
}

void Meter::sample(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome) {
  // A trace has no record of time spent on the host, or of prefetching.
  const bool traced =
      can_trace_ && !plan.blocks && !is_slow(plan) && !setup.has_memory(HARNESS_MEMORY_PREFETCHED);
  if (plan.blocks || plan.escapes || is_slow(plan)) {
    sample_directly(setup, plan, cache, outcome);
    if (traced) append(outcome, Timer::cupti, trace_directly(setup, plan, cache));
    return;
  }
  append(outcome, Timer::events, sample_queued(setup, plan, cache, Timer::events));
  if (traced) append(outcome, Timer::cupti, sample_queued(setup, plan, cache, Timer::cupti));
}

}  // namespace harness::worker
