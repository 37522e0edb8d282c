#include "worker/device/counting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/codes.hpp"
#include "result/launch_key.hpp"

namespace harness::worker {
namespace {

constexpr std::size_t kMostLaunches = 2000;

}  // namespace

void Counting::add_counters(const Trace& trace, const Pass& pass, std::vector<Kernel>& kernels) {
  std::vector<Span> launched;  // the worker's own among them, which are counted too
  std::ranges::copy_if(trace.spans, std::back_inserter(launched),
                       [](const Span& span) { return span.kind == Span::Kind::kernel; });
  if (kernels.empty()) throw NoCounters{diagnose("skipped", "the launch runs no kernel")};
  if (std::ranges::any_of(launched, &Span::in_graph)) {
    throw NoCounters{diagnose(
        "counters_unavailable", "the launch runs a CUDA graph, whose kernels CUPTI cannot count",
        "Launch them in the stream for this mode, by a parameter under mode_params.")};
  }
  if (launched.size() > kMostLaunches) {
    throw NoCounters{diagnose("counters_unavailable",
                              fmt::format("the launch runs {} kernels, and the limit is {}",
                                          launched.size(), kMostLaunches),
                              "Give this mode a smaller size under mode_params.")};
  }
  std::ranges::stable_sort(launched, {}, &Span::correlation);
  if (!profiler_) profiler_.emplace(schedule_.get());
  const std::vector<MetricValues> values = profiler_->count(launched.size(), pass);
  if (values.size() != launched.size()) {
    throw NoCounters{diagnose("counters_unavailable",
                              fmt::format("a traced launch ran {} kernels, and the counted ones {}",
                                          launched.size(), values.size()),
                              "Launch the same kernels each time.")};
  }
  std::map<std::string, std::vector<MetricValues>> calls;
  for (std::size_t i = 0; i < launched.size(); ++i) {
    for (const Kernel& kernel : kernels_of({{launched[i]}})) {
      calls[launch_key_of(kernel)].push_back(values[i]);
    }
  }
  for (Kernel& kernel : kernels) set_counters(kernel, calls[launch_key_of(kernel)]);
  std::ranges::stable_sort(kernels, std::greater(), &Kernel::total_ns);
}

}  // namespace harness::worker
