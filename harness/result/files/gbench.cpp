// Google Benchmark's JSON. Repetitions share a process, so they are the samples of one run.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>
#include <set>
#include <sstream>
#include <tuple>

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

// A number only where nothing is lost by it: the version 9.10 is not 9.1.
Value value_in(const std::string& text) {
  const std::optional<Value> number = number_in(text);
  return number && to_text(*number) == text ? *number : text;
}

// The file names no model of CPU, so its cores and caches stand for one.
std::string cpu_name(const Json& context, int cores) {
  std::vector<std::string> facts;
  if (cores > 0) facts.push_back(fmt::format("{} cores", cores));
  for (const Json& cache : context.value("caches", Json::array())) {
    if (cache.value("type", "") == "Instruction") continue;
    facts.push_back(fmt::format("L{} {}", cache.value("level", 0),
                                bytes_text(amount_of(cache.value("size", Json(0))))));
  }
  return facts.empty() ? "CPU" : fmt::format("CPU ({})", fmt::join(facts, ", "));
}

// "Fixture/Copy/8/threads:2/real_time" is Fixture/Copy with arg1=8, threads=2 and real_time=true.
CaseId id_of(const std::string& name) {
  CaseId id;
  std::istringstream parts(name);
  std::getline(parts, id.plugin, '/');
  int arguments = 0;
  for (std::string part; std::getline(parts, part, '/');) {
    const std::size_t mark = !part.contains("::") ? part.find_first_of(":=") : std::string::npos;
    if (mark != std::string::npos && !id.params.contains(part.substr(0, mark))) {
      id.params[part.substr(0, mark)] = value_in(part.substr(mark + 1));
    } else if (part == "real_time" || part == "manual_time" || part == "process_time") {
      id.params[part] = true;
    } else if (id.params.empty() && !number_in(part)) {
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

// The name of a row's benchmark, and the row's statistic, such as "mean". That is empty for a
// repetition. Old versions mark a statistic only by a suffix of the name.
std::pair<std::string, std::string> name_and_statistic(const Json& row,
                                                       const std::set<std::string>& names) {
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
  cpu.uuid = result.environment.host.name;  // another host is another device
  cpu.processors = static_cast<int>(std::min(amount_of(context.value("num_cpus", Json(0))), 1e6));
  cpu.name = cpu_name(context, cpu.processors);

  std::set<std::string> names;
  for (const Json& row : document.at("benchmarks")) names.insert(row.at("name").get<std::string>());
  // Benchmarks may share a name. They are told apart, and ordered, by their place in the program.
  // In old files, which lack that, a first repetition begins a new one.
  std::map<std::tuple<int, int, std::string>, Rows> benchmarks;
  std::map<std::string, int> places;
  int next_place = 0;
  for (const Json& row : document.at("benchmarks")) {
    const auto [name, statistic] = name_and_statistic(row, names);
    const bool repeated = row.contains("run_type") || names.contains(name + "_mean");
    if (!places.contains(name) ||
        (statistic.empty() && row.value("repetition_index", repeated ? 1 : 0) == 0)) {
      places[name] = next_place++;
    }
    benchmarks[{row.value("family_index", places[name]), row.value("per_family_instance_index", 0),
                name}][statistic]
        .push_back(&row);
  }
  for (auto& [place, rows] : benchmarks) {
    if (auto made = case_of(std::get<std::string>(place), rows, result.tool))
      result.cases.push_back(std::move(*made));
  }
  return result;
}

}  // namespace harness
