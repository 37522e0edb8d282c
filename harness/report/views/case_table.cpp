#include "report/views/case_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/units.hpp"
#include "report/views/kernel_documents.hpp"
#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

constexpr std::size_t kMostMetricColumns = 8;

// A row's figures, by the names of their columns.
using Figures = std::map<std::string, Cell>;

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0);
}

void add_throughput(Figures& figures, const Case& each, const Device& device) {
  const std::map<std::string, double> rates = rates_of(each);
  if (is_impossible(each)) {
    figures.emplace("throughput", Cell("impossible", Tone::doubtful));
  } else if (rates.contains("flops")) {
    figures.emplace("throughput", si_text(rates.at("flops"), "FLOP/s"));
    figures.emplace("of peak", flop_share_text(rates.at("flops"), each, device));
  } else if (rates.contains("items")) {
    figures.emplace("throughput", si_text(rates.at("items"), "/s"));
  } else if (rates.contains("bytes")) {
    const double rate = rates.at("bytes");
    figures.emplace("throughput", si_text(rate, "B/s"));
    if (device.peak_bytes_per_s > 0)
      figures.emplace("of peak", fmt::format("{:.0f}%", 100 * rate / device.peak_bytes_per_s));
  }
}

std::string speedup_text(const std::optional<Ratio>& ratio) {
  if (!ratio) return "baseline";
  const std::string text = ratio->value < 0.1
                               ? fmt::format("1/{:.0f}x", 1 / ratio->value)
                               : fmt::format("{:.{}f}x", ratio->value, ratio->value < 100 ? 2 : 0);
  return ratio->ci95
             ? fmt::format("{} ±{}", text, percent_text((*ratio->ci95)[1] / ratio->value - 1))
             : text;
}

std::optional<double> median_of_series(const Timing& timing, const char* name) {
  const auto found = timing.series.find(name);
  if (found == timing.series.end() || found->second.empty()) return std::nullopt;
  return median(found->second);
}

void add_settled_state(Figures& figures, const Timing& timing) {
  if (const auto& clocks = timing.sm_clock_mhz; !clocks.empty())
    figures.emplace("clock", fmt::format("{:.0f} MHz", median({clocks.begin(), clocks.end()})));
  if (const auto watts = median_of_series(timing, kPowerW))
    figures.emplace("power", fmt::format("{:.0f} W", *watts));
  if (const auto joules = median_of_series(timing, kEnergyJ))
    figures.emplace("energy", fmt::format("{:.3g} J", *joules));
}

Figures figures_of_case(const Case& each, const Device& device, const Speedups& speedups) {
  Figures figures;
  if (each.peak_device_bytes > 0)
    figures.emplace("memory", bytes_text(static_cast<double>(each.peak_device_bytes)));
  if (!each.timing) return figures;
  const Timing& timing = *each.timing;
  figures.emplace("time", time_text(timing.time_ns));
  if (timing.ci95_ns) {
    figures.emplace(
        "95%", Cell("±" + percent_text((*timing.ci95_ns)[1] / std::max(timing.time_ns, 1.0) - 1),
                    has_diagnosis(each, "noisy") ? Tone::doubtful : Tone::plain));
  }
  figures.emplace("timer", std::string(name_of(timing.timer)));
  const bool has_hosts_part = timing.timer == Timer::blend || timing.timer == Timer::wall;
  if (const auto ns = median_of_series(timing, kDeviceNs);
      ns && has_hosts_part && device.kind == DeviceKind::gpu) {
    figures.emplace("device",
                    fmt::format("{} {:2.0f}%", time_text(*ns),
                                std::min(100.0, 100 * *ns / std::max(timing.time_ns, kLeastNs))));
  }
  if (const auto ns = median_of_series(timing, "dispatch_ns"))
    figures.emplace("dispatch", time_text(*ns));
  add_throughput(figures, each, device);
  if (const auto found = speedups.find(&each); found != speedups.end())
    figures.emplace("speed", speedup_text(found->second.ratio));
  figures.emplace("prepared", fmt::to_string(fmt::join(each.prepared, ",")));
  if (each.load == Load::sustained) add_settled_state(figures, timing);
  return figures;
}

// Counts keep every digit.
std::string metric_text(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && *real != std::floor(*real) ? fmt::format("{:.6g}", *real)
                                                       : to_text(value);
}

struct GroupMetrics {
  Variables shared;
  std::vector<std::string> varying;
};

GroupMetrics metrics_in(const Group& group, const Result& result) {
  std::map<std::string, std::vector<std::string>> texts;
  std::size_t passed = 0;
  for (const std::size_t member : group.members) {
    const Case& each = result.cases[member];
    if (each.status != Status::ok) continue;
    ++passed;
    for (const auto& [name, value] : each.metrics) texts[name].push_back(metric_text(value));
  }
  GroupMetrics metrics;
  for (const auto& [name, all] : texts) {
    if (std::cmp_equal(std::ranges::count(all, all[0]), passed)) {
      metrics.shared[name] = all[0];
    } else if (metrics.varying.size() < kMostMetricColumns) {
      metrics.varying.push_back(name);
    }
  }
  return metrics;
}

}  // namespace

Table case_table(const Group& group, const Result& result, const Speedups& speedups) {
  const std::vector<std::string> own{"time",       "95%",     "timer", "device", "dispatch",
                                     "throughput", "of peak", "speed", "memory", "prepared",
                                     "clock",      "power",   "energy"};
  const std::vector<std::string> metrics = metrics_in(group, result).varying;
  Table table = group.table(own);
  table.columns.insert(table.columns.end(), metrics.begin(), metrics.end());
  table.columns.emplace_back("status");
  table.optional_columns = {"throughput", "dispatch", "power", "of peak", "clock", "energy"};
  table.optional_columns.insert(table.optional_columns.end(), metrics.begin(), metrics.end());
  table.optional_columns.insert(table.optional_columns.end(), {"device", "memory"});
  for (const std::size_t member : group.members) {
    const Case& each = result.cases[member];
    const Figures figures =
        figures_of_case(each, result.environment.devices[each.device], speedups);
    std::vector<Cell>& row = table.rows.emplace_back(group.labels_of(each));
    for (const std::string& name : own)
      row.push_back(figures.contains(name) ? figures.at(name) : Cell(""));
    for (const std::string& name : metrics) {
      const bool known = each.status == Status::ok && each.metrics.contains(name);
      row.emplace_back(known ? metric_text(each.metrics.at(name)) : "");
    }
    row.push_back(status_cell(each));
  }
  return table;
}

Cell status_cell(const Case& each) {
  if (each.status != Status::ok) {
    return {std::string(name_of(each.status)),
            is_failure(each.status) ? Tone::bad : Tone::doubtful};
  }
  if (!each.verified && traits_of(each.mode).launches) {
    return {traits_of(each.mode).sanitizer ? "clean, not verified" : "not verified",
            Tone::doubtful};
  }
  if (has_diagnosis(each, "noisy")) return {"noisy", Tone::doubtful};
  return {traits_of(each.mode).sanitizer ? "clean" : "ok", Tone::good};
}

std::string shared_metrics_text(const Group& group, const Result& result) {
  std::vector<std::string> parts;
  for (const auto& [name, text] : metrics_in(group, result).shared)
    parts.push_back(fmt::format("{}={}", name, text));
  return fmt::to_string(fmt::join(parts, " "));
}

}  // namespace harness
