#include "worker/timing/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.hpp"
#include "worker/device/tracer.hpp"
#include "worker/timing/probe.hpp"

namespace harness::worker {
namespace {

// The driver's queue holds about a thousand operations, and the host waits when it is full.
constexpr std::int64_t kMostQueued = 600;
constexpr std::int64_t kOwnOperationsPerSample = 4;
constexpr std::int64_t kOwnOperationsPerBuffer = 4;

}  // namespace

GpuSampler::GpuSampler(Instruments& instruments, Memory& memory, Tracing* tracing)
    : memory_(memory), instruments_(instruments), tracing_(tracing) {
  memory_.wait();
  if (tracing_ == nullptr) return;
  // This also pays for CUPTI's first use now, while no case is being timed.
  tracing_->start(tracer::Detail::device);
  instruments_.mark();
  memory_.wait();
  if (tracing_->stop().spans.empty()) tracing_ = nullptr;
}

Plan GpuSampler::probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) {
  return probe_gpu(instruments_, tracing_, setup, cache, outcome);
}

LaunchCost GpuSampler::cost_of(Setup& setup, Cache cache) {
  setup.prepare();
  memory_.wait();
  if (can_trace()) tracing_->start(tracer::Detail::device);
  // Inside the trace, so that its first record, which is slow on the host, is not the launch's.
  cache == Cache::cold ? instruments_.flush_l2() : instruments_.mark();
  memory_.wait();
  const Stopwatch watch;
  setup.launch();
  memory_.wait();
  const double wall_ns = watch.elapsed_ns();
  return {wall_ns, wall_ns, can_trace() ? busy_ns(tracing_->stop()) : 0};
}

// Batches of samples wait behind a gate, so that the host's pace is not in them. The GPU stands
// still while a batch is queued, so no launch runs beside the host's part of another.
void GpuSampler::queue(VerifiedSetup& setup, const Plan& plan, Cache cache, Timer timer,
                       int count) {
  const bool traced = timer == Timer::cupti;
  // Untraced, the number of operations is unknown; the host takes 2 µs or more for each.
  const std::int64_t operations =
      (plan.operations > 0 ? plan.operations : static_cast<std::int64_t>(plan.launch_ns / 2e3)) +
      kOwnOperationsPerSample + kOwnOperationsPerBuffer * std::ssize(setup.buffers());
  const std::int64_t fitting = kMostQueued / operations / (setup.needs_decoy() ? 2 : 1);
  // The decoy then runs ahead of the gate.
  const bool alone = fitting <= 1 || setup.prepare_may_block() || setup.audit_waits();
  const std::int64_t batch = alone ? 1 : fitting;
  // While a trace is searched for work outside its marks, a decoy has marks of its own.
  const auto decoy = [&] {
    const bool marks = traced && !plan.shown;
    if (marks) instruments_.mark();
    setup.launch();
    if (marks) instruments_.mark();
    if (marks) marked_.push_back(false);
    if (alone) memory_.wait();
  };
  for (int i = 0; i < count; ++i) {
    if (!alone && i % batch == 0) instruments_.close_gate(kGateBoundNs);
    if (setup.needs_decoy()) setup.launch_decoy(decoy);
    setup.prepare();
    if (alone) instruments_.close_gate(kGateBoundNs);
    if (cache == Cache::cold) instruments_.flush_l2();
    traced ? instruments_.mark() : instruments_.record_start(i);
    setup.launch();
    traced ? instruments_.mark() : instruments_.record_end(i);
    if (traced) marked_.push_back(true);
    const bool drains = i + 1 == count || (i + 1) % batch == 0;
    if (drains) instruments_.open_gate();
    setup.audit();
    if (drains) memory_.wait();
  }
}

void GpuSampler::add_events(int count, Outcome& outcome) {
  for (int i = 0; i < count; ++i)
    outcome.samples[Timer::events].push_back(instruments_.elapsed_ns(i));
}

void GpuSampler::sample_wall(VerifiedSetup& setup, const Plan& plan, Cache cache, int count,
                             bool with_events, Outcome& outcome) {
  int wanted = count;
  for (int i = 0; i < wanted; ++i) {
    prepare_and_wait(instruments_, setup, cache);
    if (with_events) instruments_.record_start(i);
    const Stopwatch watch;
    setup.launch();
    const double host_ns = watch.elapsed_ns();
    if (with_events) instruments_.record_end(i);
    memory_.wait();
    const double wall_ns = watch.elapsed_ns();
    outcome.samples[Timer::wall].push_back(std::round(wall_ns));
    outcome.series[kHostNs].push_back(host_ns);
    setup.audit();
    if (i == 0) wanted += further_wall_samples(plan, count, host_ns);
  }
  if (with_events) add_events(wanted, outcome);
}

void GpuSampler::trace_directly(VerifiedSetup& setup, Cache cache, int count) {
  for (int i = 0; i < count; ++i) {
    prepare_and_wait(instruments_, setup, cache);
    instruments_.mark();
    memory_.wait();
    setup.launch();
    memory_.wait();
    instruments_.mark();
    setup.audit();
  }
  memory_.wait();
  marked_.insert(marked_.end(), count, true);
}

// Nothing is added where a record was lost or a sample has no work in it.
void GpuSampler::add_traced(const Trace& trace, bool timed, Outcome& outcome) {
  Samples samples = samples_of(trace);
  const std::vector<bool> marked = std::exchange(marked_, {});
  if (samples.spans.size() != marked.size() || !trace.complete) return;
  const auto drop_decoys = [&](Run& run) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < marked.size(); ++i) {
      if (marked[i]) run[kept++] = run[i];
    }
    run.resize(kept);
  };
  drop_decoys(samples.spans);
  drop_decoys(samples.busy);
  for (auto& entry : samples.kernels) drop_decoys(entry.second);
  if (std::ranges::contains(samples.spans, 0)) return;
  append(outcome.series[kDeviceNs], samples.busy);
  for (const auto& [key, run] : samples.kernels) append(outcome.kernel_ns[key], run);
  if (!timed) return;
  for (double& ns : samples.spans) ns = on_tick(ns, tick_ns_[Timer::cupti]);
  append(outcome.samples[Timer::cupti], samples.spans);
}

// A workload may leave its stream on only some launches, and the probe saw one. Their audits came
// too early, and say nothing of the output. A reset may use any stream.
bool GpuSampler::trace_for_escapes(VerifiedSetup& setup, const Plan& plan, Cache cache, int count,
                                   Outcome& outcome) {
  tracing_->start(tracer::Detail::device);
  queue(setup, plan, cache, Timer::cupti, count);
  const Trace trace = tracing_->stop();
  const bool escapes = escapes_marks(trace) && trace.complete && !setup.has_reset() &&
                       !setup.audit_waits() && !setup.has_managed_memory();
  if (!escapes) {
    add_traced(trace, true, outcome);
    return false;
  }
  marked_.clear();
  setup.discard();
  return true;
}

void GpuSampler::sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place,
                        Outcome& outcome) {
  if (tick_ns_.empty()) {
    tick_ns_ = {{Timer::cupti, instruments_.timer_tick_ns()},
                {Timer::events, instruments_.event_tick_ns()}};
  }
  outcome.tick_ns = tick_ns_;
  // A trace has no record of prefetching.
  const bool traced = can_trace() && !plan.untraced && !is_slow(plan) &&
                      !setup.has_memory(HARNESS_MEMORY_PREFETCHED);
  const auto count = [&](Timer timer) { return samples_in(plan, timer, place); };
  const auto is_direct = [&] { return plan.wall_only || plan.escapes || is_slow(plan); };
  int to_trace = traced ? count(Timer::cupti) : 0;
  if (to_trace > 0 && !plan.shown && !is_direct()) {
    if (trace_for_escapes(setup, plan, cache, to_trace, outcome)) {
      plan.escapes = true;
      plan.one_queue = false;
      outcome.samples.erase(Timer::events);
    } else {
      to_trace = 0;
    }
  }

  if (is_direct()) {
    const int events = plan.escapes ? 0 : count(Timer::events);
    sample_wall(setup, plan, cache, std::max(count(Timer::wall), events), !plan.escapes, outcome);
  } else {
    sample_wall(setup, plan, cache, count(Timer::wall), false, outcome);
    queue(setup, plan, cache, Timer::events, count(Timer::events));
    add_events(count(Timer::events), outcome);
  }

  // A launch that blocks is traced only for the device's share of its time.
  if (plan.wall_only) to_trace = place.is_last() ? std::min(to_trace, 3) : 0;
  if (to_trace == 0) return;
  if (marked_.empty()) tracing_->start(tracer::Detail::device);
  is_direct() ? trace_directly(setup, cache, to_trace)
              : queue(setup, plan, cache, Timer::cupti, to_trace);
  // Where only traced samples follow, tracing stays on through the next set-up.
  if (plan.shown != Timer::cupti || place.is_last())
    add_traced(tracing_->stop(), !plan.wall_only, outcome);
}

}  // namespace harness::worker
