#include "worker/timing/wall_timer.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <exception>

#include "base/stopwatch.hpp"

namespace harness::worker {
namespace {

// The library's own display reporter prints, and is unsafe on a second run in one process.
struct Collector : benchmark::BenchmarkReporter {
  harness::Run samples;

  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      samples.push_back(std::round(run.real_accumulated_time * 1e9));
    }
  }
};

}  // namespace

Run time_wall(int count, const std::function<void()>& before, const std::function<void()>& work,
              const std::function<void()>& after) {
  std::exception_ptr failure;
  const auto repetition = [&](benchmark::State& state) {
    while (state.KeepRunning()) {
      if (failure) continue;
      try {
        before();
        // Manual, because the library's own start reads the CPU clock inside the timed span.
        const Stopwatch watch;
        work();
        state.SetIterationTime(watch.elapsed_ns() / 1e9);
        after();
      } catch (...) {
        failure = std::current_exception();
      }
    }
  };
  benchmark::RegisterBenchmark("launch", repetition)
      ->Iterations(1)
      ->Repetitions(count)
      ->UseManualTime();
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  if (failure) std::rethrow_exception(failure);
  return std::move(collector.samples);
}

}  // namespace harness::worker
