// A GPU with no hardware: its memory is the host's, and its clock, gates and traces follow a
// script.
#pragma once

#include <string>

#include "worker/timing/sampler.hpp"

namespace harness::test {

// How the workload's launch behaves.
struct GpuScript {
  std::uint64_t kernel_ns = 10'000;
  std::uint64_t decoy_ns = 77'000;  // on other values
  int kernels = 1;
  bool blocks = false;          // it waits for the device
  int leaves_stream_every = 0;  // so many launches, it uses another stream
  std::int64_t leaked_bytes = 0;
  bool loses_records = false;
};

class ScriptedGpu final : public worker::Instruments,
                          public worker::Tracing,
                          public worker::Backend {
 public:
  GpuScript script;
  // A letter for each thing queued: [ and ] for the gate, f for a flush, d for a decoy, L for a
  // launch.
  std::string log;

  // Called by the workload.
  void launch(bool on_true_values) {
    log += on_true_values ? 'L' : 'd';
    if (script.blocks) gate_closed_ = false;  // its bound has run out
    const int period = script.leaves_stream_every;
    const bool leaves = period > 0 && ++launches_ % period == 0;
    trace_.grown_bytes += script.leaked_bytes;
    for (int i = 0; i < script.kernels; ++i) {
      // Work on another stream does not wait for the gate.
      if (leaves && gate_closed_)
        trace_.spans.insert(trace_.spans.begin(),
                            {.name = "work", .start_ns = 1, .end_ns = 2, .lane = 2});
      else
        add_span("work", on_true_values ? script.kernel_ns : script.decoy_ns);
    }
  }

  void close_gate(double) override {
    log += '[';
    gate_closed_ = true;
  }
  void open_gate() override {
    log += ']';
    gate_closed_ = false;
  }
  void flush_l2() override { log += 'f'; }
  void mark() override { add_span("_ZN7harness6worker4markEv", 1000); }
  double count_mhz() override { return 1980; }
  double timer_tick_ns() override { return 1; }
  double event_tick_ns() override { return 1; }
  void record_start(std::size_t pair) override { events_[pair].first = now_ns_; }
  void record_end(std::size_t pair) override { events_[pair].second = now_ns_ + 3000; }
  bool has_started(std::size_t) override { return !gate_closed_; }
  void wait_for_end(std::size_t) override {}
  double elapsed_ns(std::size_t pair) override {
    return static_cast<double>(events_[pair].second - events_[pair].first);
  }
  bool shares_managed_memory() override { return true; }

  void start(worker::tracer::Detail) override { trace_ = {}; }
  Trace stop() override {
    trace_.complete = !script.loses_records;
    return trace_;
  }

  // Of the backend, a set-up needs only these.
  worker::Memory& memory() override { return *memory_; }
  void* stream() override { return this; }
  std::string why_no_tracing() const override { return {}; }
  void observe_setup(const std::function<void()>&, Outcome&) override {}
  LaunchCost observe_launch(worker::Setup&, const Request&, Outcome&) override { return {}; }
  LaunchCost cost_of(worker::Setup&, Cache) override { return {}; }
  Plan probe(worker::VerifiedSetup&, Cache, Outcome&) override { return {}; }
  void sample(worker::VerifiedSetup&, Plan&, Cache, Place, Outcome&) override {}

 private:
  void add_span(std::string_view name, std::uint64_t ns) {
    trace_.spans.push_back({.name = name, .start_ns = now_ns_, .end_ns = now_ns_ + ns, .lane = 1});
    now_ns_ += ns;
  }

  std::unique_ptr<worker::Memory> memory_ = worker::host_memory();
  std::uint64_t now_ns_ = 1000;
  bool gate_closed_ = false;
  int launches_ = 0;
  std::map<std::size_t, std::pair<std::uint64_t, std::uint64_t>> events_;
  Trace trace_;
};

}  // namespace harness::test
