// Results and diffs as CSV, with a column for each parameter and metric.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "compare/baseline.hpp"
#include "compare/winners.hpp"
#include "report/export/formats.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

// A spreadsheet runs text that begins like a formula, unless an apostrophe leads.
std::string field_of(const Value& value) {
  const auto* raw = std::get_if<std::string>(&value);
  if (raw == nullptr) return to_text(value);
  std::string text = printable(*raw);
  const std::size_t sign = text.find_first_of("=+-@");
  if (sign != std::string::npos && sign == text.find_first_not_of(' ')) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

class Sheet {
 public:
  explicit Sheet(std::vector<std::string> fixed) : columns_(std::move(fixed)) {}

  Params& add_row(const Case& each) {
    Params& row = rows_.emplace_back(Params{{"plugin", each.plugin},
                                            {"mode", std::string(name_of(each.mode))},
                                            {"cache", std::string(name_of(each.cache))},
                                            {"load", std::string(name_of(each.load))},
                                            {"device", std::int64_t{each.device}}});
    if (each.scope) row["cache"] = row["load"] = std::string();  // a program runs as it is
    for (const auto& [name, value] : each.params) row["param." + name] = value;
    for (const auto& [name, value] : each.env) row["env." + name] = value;
    return row;
  }

  std::string text() {
    std::set<std::string> open;
    for (const Params& row : rows_) {
      for (const auto& entry : row) open.insert(entry.first);
    }
    for (const std::string& column : columns_) open.erase(column);
    columns_.insert(columns_.end(), open.begin(), open.end());
    std::vector<std::string> fields(columns_.size());
    std::transform(columns_.begin(), columns_.end(), fields.begin(), field_of);
    std::string csv = fmt::format("{}\n", fmt::join(fields, ","));
    for (const Params& row : rows_) {
      std::transform(columns_.begin(), columns_.end(), fields.begin(),
                     [&](const std::string& column) {
                       return row.contains(column) ? field_of(row.at(column)) : "";
                     });
      csv += fmt::format("{}\n", fmt::join(fields, ","));
    }
    return csv;
  }

 private:
  std::vector<std::string> columns_;
  std::vector<Params> rows_;
};

void add_interval(Params& row, const std::string& prefix, const std::optional<Interval>& interval) {
  if (!interval) return;
  row[prefix + "low"] = (*interval)[0];
  row[prefix + "high"] = (*interval)[1];
}

std::map<const Case*, std::string> standings_in(const Result& result) {
  std::map<const Case*, std::string> standings;
  for (const Contest& contest : contests_in(result)) {
    if (contest.ranked.empty()) continue;
    standings[&contest.winner()] = "winner";
    for (const Case* tie : contest.ties()) standings[tie] = "tie";
  }
  return standings;
}

std::string cases_csv(const Result& result, bool winners_only) {
  Sheet sheet({"plugin",       "mode",        "cache",        "device",      "device_name",
               "status",       "verified",    "timer",        "median_ns",   "ci95_ns_low",
               "ci95_ns_high", "runs",        "bytes_per_s",  "items_per_s", "flops_per_s",
               "speedup",      "speedup_low", "speedup_high", "diagnoses",   "load"});
  const Speedups speedups = speedups_in(result);
  const std::map<const Case*, std::string> standings = standings_in(result);
  for (const Case& each : result.cases) {
    if (winners_only && !standings.contains(&each)) continue;
    Params& row = sheet.add_row(each);
    if (standings.contains(&each)) row["best"] = standings.at(&each);
    row["device_name"] = result.environment.devices[each.device].name;
    row["status"] = std::string(name_of(each.status));
    row["verified"] = each.verified;
    for (const auto& [name, value] : each.metrics) row["metric." + name] = value;
    for (const auto& [name, error] : each.worst_error) row["worst_error." + name] = error;
    std::vector<std::string> diagnoses;
    for (const Diagnosis& diagnosis : each.diagnoses) {
      diagnoses.push_back(diagnosis.code + ": " + diagnosis.message);
    }
    row["diagnoses"] = fmt::to_string(fmt::join(diagnoses, " | "));
    if (!each.timing) continue;
    const Timing& timing = *each.timing;
    row["timer"] = std::string(name_of(timing.timer));
    row["median_ns"] = timing.time_ns;
    row["runs"] = run_count(timing);
    add_interval(row, "ci95_ns_", timing.ci95_ns);
    for (const auto& [name, values] : timing.series) row["series." + name] = median(values);
    for (const auto& [name, per_s] : rates_of(each)) row[name + "_per_s"] = per_s;
    if (const auto found = speedups.find(&each); found != speedups.end()) {
      const Ratio speedup = found->second.ratio.value_or(Ratio{});
      row["speedup"] = speedup.value;
      add_interval(row, "speedup_", speedup.ci95);
    }
  }
  return sheet.text();
}

}  // namespace

std::string result_csv(const Result& result) { return cases_csv(result, false); }

std::string winners_csv(const Result& result) { return cases_csv(result, true); }

std::string diff_csv(const Diff& diff) {
  Sheet sheet({"plugin", "mode", "cache", "device", "verdict", "output_changed", "fails", "timer",
               "old_ns", "new_ns", "ratio", "ci95_low", "ci95_high", "evidence", "load"});
  for (const CaseDiff& pair : diff.cases) {
    Params& row = sheet.add_row(pair.either());
    row["verdict"] = std::string(name_of(pair.verdict));
    row["output_changed"] = pair.output_changed;
    row["fails"] = pair.fails;
    row["evidence"] = fmt::to_string(fmt::join(pair.evidence, " | "));
    if (!pair.ratio) continue;
    row["timer"] = std::string(name_of(pair.ratio->timer));
    row["old_ns"] = pair.ratio->old_ns;
    row["new_ns"] = pair.ratio->new_ns;
    row["ratio"] = pair.ratio->value;
    add_interval(row, "ci95_", pair.ratio->ci95);
  }
  return sheet.text();
}

}  // namespace harness
