// The tables of one profiled case.
#include <fmt/format.h>

#include "base/units.hpp"
#include "report/views/documents.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

std::string unless_zero(double ns) { return ns > 0 ? time_text(ns) : ""; }

void add_activities(Document& document, const char* what, const std::vector<Activity>& activities) {
  if (activities.empty()) return;
  Table table{{what, "count", "total", "bytes", "bandwidth"}, 1};
  for (const Activity& each : activities) {
    const auto bytes = static_cast<double>(each.bytes);
    table.rows.push_back(
        {each.name, std::to_string(each.count), unless_zero(each.total_ns),
         bytes > 0 ? bytes_text(bytes) : "",
         bytes > 0 && each.total_ns > 0 ? si_text(bytes / each.total_ns * 1e9, "B/s") : ""});
  }
  document.emplace_back(std::move(table));
}

Table duration_table(const Case& result) {
  Table table{{"kernel", "calls", "total", "mean", "min", "max"}, 1};
  for (const Kernel& kernel : result.kernels) {
    const double mean_ns =
        kernel.total_ns / static_cast<double>(std::max<std::int64_t>(kernel.calls, 1));
    table.rows.push_back({short_name(kernel.name), std::to_string(kernel.calls),
                          time_text(kernel.total_ns), time_text(mean_ns), time_text(kernel.min_ns),
                          time_text(kernel.max_ns)});
  }
  return table;
}

}  // namespace

Table kernel_table(const Case& result) {
  Table table{{"kernel", "grid", "block", "regs", "local", "shared", "occupancy"}, 1};
  for (const Kernel& kernel : result.kernels) {
    table.rows.push_back({short_name(kernel.name), shape_text(kernel.grid),
                          shape_text(kernel.block), std::to_string(kernel.registers),
                          std::to_string(kernel.local_bytes), std::to_string(kernel.shared_bytes),
                          fmt::format("{:.0f}%", 100 * kernel.occupancy)});
  }
  return table;
}

void add_profile(Document& document, const Case& result) {
  document.emplace_back(Heading{"Profile of " + to_text(result)});
  if (!result.kernels.empty()) {
    document.emplace_back(duration_table(result));
    document.emplace_back(kernel_table(result));
  }
  if (result.profile) {
    add_activities(document, "copy", result.profile->copies);
    add_activities(document, "unified memory", result.profile->unified_memory);
    add_activities(document, "API call", result.profile->api_calls);
  }
  if (result.startup) {
    const Startup& startup = *result.startup;
    Table table{{"start-up", "time"}, 1};
    for (const auto& [part, ns] : {std::pair{"context", startup.context_ns},
                                   {"plugin load", startup.load_ns},
                                   {"plugin's set-up", startup.setup_ns},
                                   {"JIT, cold cache", startup.jit_ns},
                                   {"JIT, warm cache", startup.jit_warm_ns},
                                   {"first launch", startup.first_launch_ns},
                                   {"steady launch", startup.steady_launch_ns}}) {
      if (ns > 0) table.rows.push_back({std::string(part), time_text(ns)});
    }
    document.emplace_back(std::move(table));
  }
  if (result.profile && !result.profile->timeline.empty()) {
    document.emplace_back(Line{"Timeline, for Perfetto: " + result.profile->timeline, 1});
  }
}

}  // namespace harness
