// The backend that runs a workload's CPU form.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <numeric>

#include "worker/backend.hpp"
#include "worker/sampling.hpp"
#include "worker/setup.hpp"
#include "worker/wall_timer.hpp"

namespace harness::worker {
namespace {

class Cpu : public Backend {
 public:
  Memory& memory() override { return *memory_; }
  void* stream() override { return nullptr; }
  std::string why_no_tracing() const override { return {}; }

  void observe_setup(const std::function<void()>& set_up, Outcome&) override { set_up(); }

  double observe_launch(Setup& setup, const Request&, Outcome&) override {
    const Stopwatch watch;
    setup.launch();
    return watch.elapsed_ns();
  }

  Plan probe(Setup& setup, Cache cache, Outcome& outcome) override {
    const Run one = time(setup, 1, cache);
    Plan plan{.launch_ns = one.at(0), .blocks = true};
    if (is_slow(plan)) outcome.samples[Timer::wall] = one;
    return plan;
  }

  void sample(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome) override {
    const Run run = time(setup, samples_per_setup(plan, Timer::wall), cache);
    Run& all = outcome.samples[Timer::wall];
    all.insert(all.end(), run.begin(), run.end());
  }

 private:
  Run time(Setup& setup, int count, Cache cache) {
    const auto prepare = [&](bool last) {
      setup.prepare(last);
      if (cache == Cache::cold) flush();
    };
    return time_wall(count, prepare, [&] { setup.launch(); });
  }

  // Empties the calling core's L2 by reading twice its size.
  void flush() {
    const long l2_bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 1L << 20);
    sweep_.resize(2 * l2_bytes / sizeof(long), 1);
    long sum = std::accumulate(sweep_.begin(), sweep_.end(), 0L);
    benchmark::DoNotOptimize(sum);
  }

  std::unique_ptr<Memory> memory_ = host_memory();
  std::vector<long> sweep_;
};

}  // namespace

std::unique_ptr<Backend> open_cpu() { return std::make_unique<Cpu>(); }

}  // namespace harness::worker
