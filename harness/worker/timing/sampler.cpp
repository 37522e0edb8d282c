#include "worker/timing/sampler.hpp"

#include <utility>

#include "base/stopwatch.hpp"
#include "worker/device/tracer.hpp"
#include "worker/timing/probe.hpp"
#include "worker/timing/wall_timer.hpp"

namespace harness::worker {
namespace {

// The driver's queue holds about a thousand operations, and the host waits when it is full.
constexpr std::int64_t kMostQueued = 600;
// Queueing a short sample takes the host about as long as running it takes the GPU, so small
// batches let the two overlap.
constexpr std::int64_t kSamplesPerBatch = 3;
constexpr std::int64_t kOwnOperationsPerSample = 4;
constexpr std::int64_t kOwnOperationsPerBuffer = 4;

}  // namespace

GpuSampler::GpuSampler(cudaStream_t stream, Memory& memory, bool can_trace)
    : memory_(memory), instruments_(stream), can_trace_(can_trace) {
  memory_.wait();
  if (!can_trace_) return;
  // This also pays for CUPTI's first use now, while no case is being timed.
  tracer::start(tracer::Detail::device);
  instruments_.mark();
  memory_.wait();
  can_trace_ = !tracer::stop().spans.empty();
}

Plan GpuSampler::probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) {
  return probe_gpu(instruments_, setup, cache, can_trace_, outcome);
}

// Batches of samples wait behind a gate, so that the host's pace is not in them.
void GpuSampler::queue(VerifiedSetup& setup, const Plan& plan, Cache cache, Timer timer,
                       int count) {
  const bool traced = timer == Timer::cupti;
  // Untraced, the number of operations is unknown; the host takes 2 µs or more for each.
  const std::int64_t operations =
      (plan.operations > 0 ? plan.operations : static_cast<std::int64_t>(plan.launch_ns / 2e3)) +
      kOwnOperationsPerSample + kOwnOperationsPerBuffer * std::ssize(setup.buffers());
  const bool alone = setup.prepare_may_block() || setup.audit_waits();
  const std::int64_t room = alone ? 1 : std::max<std::int64_t>(1, kMostQueued / operations);
  // Work that leaves the stream shows best while the stream stands still, and a copy may read host
  // memory that the next launch rewrites.
  const std::int64_t batch = plan.shown && plan.only_kernels ? kSamplesPerBatch : room;
  for (int i = 0; i < count; ++i) {
    setup.prepare();
    if (i % room % batch == 0) instruments_.close_gate(kGateBoundNs);
    if (cache == Cache::cold) instruments_.flush_l2();
    traced ? instruments_.mark() : instruments_.record_start(i);
    setup.launch();
    traced ? instruments_.mark() : instruments_.record_end(i);
    const bool drains = i + 1 == count || (i + 1) % room == 0;
    if (drains || (i % room + 1) % batch == 0) instruments_.open_gate();
    setup.audit();
    if (drains) memory_.wait();
  }
  if (traced) traced_ += count;
}

void GpuSampler::add_events(int count, Outcome& outcome) {
  for (int i = 0; i < count; ++i)
    outcome.samples[Timer::events].push_back(instruments_.elapsed_ns(i));
}

void GpuSampler::sample_wall(VerifiedSetup& setup, const Plan& plan, Cache cache, int count,
                             bool with_events, Outcome& outcome) {
  if (count == 0) return;
  int pair = 0;
  double host_ns = 0;
  const auto before = [&] {
    settle(instruments_, setup, cache);
    if (with_events) instruments_.record_start(pair);
  };
  const auto work = [&] {
    const Stopwatch watch;
    setup.launch();
    host_ns = watch.elapsed_ns();
    if (with_events) instruments_.record_end(pair++);
    memory_.wait();
  };
  Run& on_host = outcome.series[kHostNs];
  const auto after = [&] {
    on_host.push_back(host_ns);
    setup.audit();
  };
  append(outcome.samples[Timer::wall], time_wall(count, before, work, after));
  if (const int more = further_wall_samples(plan, count, on_host[on_host.size() - count]); more > 0)
    append(outcome.samples[Timer::wall], time_wall(more, before, work, after));
  add_events(pair, outcome);
}

void GpuSampler::trace_directly(VerifiedSetup& setup, Cache cache, int count) {
  for (int i = 0; i < count; ++i) {
    settle(instruments_, setup, cache);
    instruments_.mark();
    memory_.wait();
    setup.launch();
    memory_.wait();
    instruments_.mark();
    setup.audit();
  }
  memory_.wait();
  traced_ += count;
}

// Nothing is added where a record was lost or a sample has no work in it.
void GpuSampler::add_traced(const Trace& trace, bool timed, Outcome& outcome) {
  Samples samples = samples_of(trace);
  if (std::ssize(samples.spans) != std::exchange(traced_, 0) || !trace.complete ||
      std::ranges::count(samples.spans, 0) > 0) {
    return;
  }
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
  tracer::start(tracer::Detail::device);
  queue(setup, plan, cache, Timer::cupti, count);
  const Trace trace = tracer::stop();
  const bool escapes = escapes_marks(trace) && trace.complete && !setup.has_reset() &&
                       !setup.audit_waits() && !setup.has_managed_memory();
  if (!escapes) {
    add_traced(trace, true, outcome);
    return false;
  }
  traced_ = 0;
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
  const bool traced = can_trace_ && !plan.untraced && !is_slow(plan) &&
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
  if (traced_ == 0) tracer::start(tracer::Detail::device);
  is_direct() ? trace_directly(setup, cache, to_trace)
              : queue(setup, plan, cache, Timer::cupti, to_trace);
  // Where only traced samples follow, tracing stays on through the next set-up.
  if (plan.shown != Timer::cupti || place.is_last())
    add_traced(tracer::stop(), !plan.wall_only, outcome);
}

}  // namespace harness::worker
