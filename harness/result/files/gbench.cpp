// Google Benchmark's JSON. Repetitions share a process, so they are the samples of one run.
#include <fmt/format.h>

#include <ctime>
#include <set>
#include <sstream>

#include "base/units.hpp"
#include "result/files/foreign.hpp"

namespace harness {
namespace {

// In UTC where the date has an offset. Empty where it is in none of the library's forms.
std::string started_of(const std::string& date) {
  for (const char* form : {"%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S", "%Y/%m/%d-%H:%M:%S"}) {
    std::tm time{};
    if (strptime(date.c_str(), form, &time) == nullptr) continue;
    const long offset_s = time.tm_gmtoff;
    return utc_text(timegm(&time) - offset_s);
  }
  return {};
}

// "Fixture/Copy/8/threads:2/real_time" is Fixture/Copy with arg1=8, threads=2 and real_time=true.
CaseId id_of(const std::string& name) {
  CaseId id;
  std::istringstream parts(name);
  std::getline(parts, id.plugin, '/');
  int arguments = 0;
  for (std::string part; std::getline(parts, part, '/');) {
    const std::size_t mark =
        part.find("::") == std::string::npos ? part.find_first_of(":=") : std::string::npos;
    if (mark != std::string::npos && !id.params.contains(part.substr(0, mark))) {
      id.params[part.substr(0, mark)] = value_in(part.substr(mark + 1));
    } else if (part == "real_time" || part == "manual_time" || part == "process_time") {
      id.params[part] = true;
    } else if (id.params.empty() && std::holds_alternative<std::string>(value_in(part))) {
      id.plugin += "/" + part;
    } else {
      id.params[fmt::format("arg{}", ++arguments)] = value_in(part);
    }
  }
  return id;
}

double ns_of(const Json& row) {
  const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const std::string unit = row.value("time_unit", "ns");
  if (!units.contains(unit)) throw JobError("'{:.20}' is not a unit of time", unit);
  return amount_of(row.at("real_time")) * units.at(unit);
}

// The benchmark that a row belongs to, and the statistic that it is, if it is no repetition. Old
// versions mark one only by a suffix.
std::pair<std::string, std::string> place_of(const Json& row, const std::set<std::string>& names) {
  const std::string name = row.at("name");
  if (row.contains("run_type")) {
    return {row.value("run_name", name), row.value("aggregate_name", "")};
  }
  const std::size_t mark = name.rfind('_');
  if (mark == std::string::npos) return {name, ""};
  const std::string base = name.substr(0, mark);
  const std::string suffix = name.substr(mark + 1);
  const bool statistic = (suffix == "mean" || suffix == "median" || suffix == "stddev") &&
                         names.contains(base + "_mean") && names.contains(base + "_stddev");
  return statistic || suffix == "BigO" || suffix == "RMS" ? std::pair(base, suffix)
                                                          : std::pair(name, std::string());
}

// A benchmark's rows, by their statistic.
using Rows = std::map<std::string, std::vector<const Json*>>;

std::optional<Case> case_of(const std::string& name, Rows& rows, const std::string& tool) {
  const char* kind = rows.contains("") ? "" : rows.contains("median") ? "median" : "mean";
  if (!rows.contains(kind)) return std::nullopt;  // a fit of complexity
  Case made;
  static_cast<CaseId&>(made) = id_of(name);
  Run samples;
  for (const Json* row : rows[kind]) {
    if (row->value("error_occurred", false)) {
      set_failed(made, row->value("error_message", ""));
    } else if (row->value("skipped", false) && made.status == Status::ok) {
      set_skipped(made, row->value("skip_message", ""));
    } else if (made.status == Status::ok) {
      samples.push_back(ns_of(*row));
      const auto per_launch = [&](const char* key) {
        const Json rate = row->value(key, Json());
        return rate.is_null() ? 0 : amount_of(rate) * samples.back() / 1e9;
      };
      made.work = {per_launch("bytes_per_second"), per_launch("items_per_second")};
    }
  }
  if (made.status == Status::ok) set_time(made, tool, Timer::gbench, std::move(samples));
  return made;
}

}  // namespace

Result from_gbench(const Json& document) {
  const Json& context = document.at("context");
  Result result;
  result.tool = "Google Benchmark";
  result.started = started_of(context.value("date", ""));
  result.job = std::filesystem::path(context.value("executable", "")).filename();
  result.environment.host.name = context.value("host_name", "");
  Device& cpu = result.environment.devices.emplace_back();
  cpu.name = "CPU";
  cpu.uuid = result.environment.host.name;  // another host is another device
  cpu.processors = static_cast<int>(std::min(amount_of(context.value("num_cpus", Json(0))), 1e6));

  std::set<std::string> names;
  for (const Json& row : document.at("benchmarks")) names.insert(row.at("name").get<std::string>());
  std::vector<std::string> order;
  std::map<std::string, Rows> benchmarks;
  for (const Json& row : document.at("benchmarks")) {
    const auto [name, statistic] = place_of(row, names);
    if (!benchmarks.contains(name)) order.push_back(name);
    benchmarks[name][statistic].push_back(&row);
  }
  for (const std::string& name : order) {
    if (auto made = case_of(name, benchmarks[name], result.tool))
      result.cases.push_back(std::move(*made));
  }
  return result;
}

}  // namespace harness
