// The backend that runs a workload's CPU form.
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <numeric>

#include "base/stopwatch.hpp"
#include "protocol/policy.hpp"
#include "worker/device/backend.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::worker {
namespace {

class Cpu : public Backend {
 public:
  Memory& memory() override { return *memory_; }
  void* stream() override { return nullptr; }
  std::string why_no_tracing() const override { return {}; }

  void observe_setup(const std::function<void()>& set_up, Outcome&) override { set_up(); }

  // Time spent asleep or waiting for a core is not the launch's work.
  LaunchCost observe_launch(Setup& setup, const Request&, Outcome&) override {
    const std::clock_t start = std::clock();
    const Stopwatch watch;
    setup.launch();
    const double wall_ns = watch.elapsed_ns();
    const double busy_ns = 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    return {wall_ns, std::min(wall_ns, busy_ns), 0};
  }

  LaunchCost cost_of(Setup& setup, Cache cache) override {
    setup.prepare();
    if (cache == Cache::cold) flush();
    Outcome unused;
    return observe_launch(setup, {}, unused);
  }

  Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) override {
    const Run one = time(setup, 1, cache);
    Plan plan{.launch_ns = one.at(0), .wall_only = true};
    if (is_slow(plan)) outcome.samples[Timer::wall] = outcome.series[kHostNs] = one;
    return plan;
  }

  void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place,
              Outcome& outcome) override {
    const Run run = time(setup, samples_in(plan, Timer::wall, place), cache);
    append(outcome.samples[Timer::wall], run);
    append(outcome.series[kHostNs], run);
  }

 private:
  Run time(VerifiedSetup& setup, int count, Cache cache) {
    Run run(count);
    for (double& ns : run) {
      setup.wait_for_decoy();
      setup.prepare();
      if (cache == Cache::cold) flush();
      const Stopwatch watch;
      setup.launch();
      ns = std::round(watch.elapsed_ns());
      setup.audit();
    }
    return run;
  }

  // Empties the calling core's L2 by reading twice its size.
  void flush() {
    const long l2_bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 1L << 20);
    sweep_.resize(2 * l2_bytes / sizeof(long), 1);
    sum_ = std::accumulate(sweep_.begin(), sweep_.end(), 0L);
  }

  std::unique_ptr<Memory> memory_ = host_memory();
  std::vector<long> sweep_;
  volatile long sum_ = 0;  // so that the sweep is not removed
};

}  // namespace

std::unique_ptr<Backend> open_cpu() { return std::make_unique<Cpu>(); }

}  // namespace harness::worker
