// Gives each kernel of a launch its hardware counters.
#pragma once

#include <future>

#include "cuda/trace/trace.hpp"
#include "worker/device/range_profiler.hpp"

namespace harness::worker {

class Counting {
 public:
  // Begins what can be done while the context is made.
  void prepare() { schedule_ = std::async(std::launch::async, schedule_for_device); }
  void await_prepared() const {
    if (schedule_.valid()) schedule_.wait();
  }

  // `kernels` are those of `trace`, which is of one launch. Throws NoCounters.
  void add_counters(const Trace& trace, const Pass& pass, std::vector<Kernel>& kernels);

 private:
  std::future<MetricSchedule> schedule_;
  std::optional<RangeProfiler> profiler_;
};

}  // namespace harness::worker
