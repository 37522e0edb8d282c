// Reads hardware counters for each kernel through CUPTI's Range Profiler. It locks no clock.
#pragma once

#include <functional>
#include <memory>

#include "cuda/counters/metrics.hpp"

struct CUpti_RangeProfiler_Object;

namespace harness::worker {

// Thrown with the reason why there can be no counters. The process should then count no more.
struct NoCounters {
  Diagnosis why;
};

// `status` is the CUptiResult that `function` gave.
Diagnosis explain_refusal(const std::string& function, int status, const std::string& status_name);

// The metrics as scheduled for one chip, such as "GH100". It needs no GPU.
struct MetricSchedule {
  explicit MetricSchedule(const char* chip);

  std::shared_ptr<void> host;      // CUPTI's object, which evaluates them
  std::vector<const char*> names;  // those of `metric_names` that the chip has
  std::vector<std::uint8_t> image;
  std::size_t passes = 0;
};

// Starts CUPTI's profiler, and schedules the metrics for the first GPU. It needs no context.
MetricSchedule schedule_for_device();

// A pass prepares a launch, and gives it to its argument, which counts while it runs.
using Counted = std::function<void(const std::function<void()>& launch)>;
using Pass = std::function<void(const Counted&)>;

// Holds the counters of the current context's GPU until the process ends, since taking them again
// would cost more than a case's passes.
class RangeProfiler {
 public:
  explicit RangeProfiler(MetricSchedule schedule);

  // Takes as many passes as the schedule needs. Each must launch the same `kernels` kernels, whose
  // values come back in the order of launch.
  std::vector<MetricValues> count(std::size_t kernels, const Pass& pass);

 private:
  void prepare(std::size_t ranges);
  std::vector<MetricValues> evaluate();

  MetricSchedule schedule_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::size_t ranges_ = 0;  // that it is configured for
  std::vector<std::uint8_t> data_;
};

}  // namespace harness::worker
