// harness report
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "config/coerce.hpp"
#include "config/config.hpp"
#include "config/suggest.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "report/views/history.hpp"
#include "report/views/winners_document.hpp"
#include "result/files/any.hpp"

namespace harness::cli {
namespace {

// Times are worked out afresh, so that those of an earlier release's file agree with their ratios.
Result read_for_report(const std::string& path) {
  Result result = read_any(path);
  if (std::filesystem::exists(path) && result_in(journal_path(path))) {
    fmt::print(stderr, "harness: a job that did not finish has left {}\n",
               printable(journal_path(path).string()));
  }
  summarize_all(result);
  return result;
}

// Each file keeps its own devices, so that the same case in two files stays two cases.
Result read_all(const Words& paths) {
  if (paths.size() == 1) return read_for_report(paths[0]);
  Result all;
  for (const std::string& path : paths) {
    Result next = read_for_report(path);
    for (Case& each : next.cases) {
      each.device += static_cast<int>(all.environment.devices.size());
      all.cases.push_back(std::move(each));
    }
    for (Device& device : next.environment.devices) {
      device.machine = Machine(machine_of(next.environment, device));
      device.note = fmt::format("from {}, {}{}{}", path, date_text(next),
                                device.note.empty() ? "" : "; ", device.note);
      all.environment.devices.push_back(std::move(device));
    }
    all.complete = all.complete && next.complete;
  }
  return all;
}

void set_baseline(Result& result, const Params& baseline) {
  for (Case& each : result.cases) each.baseline.clear();
  for (const auto& [name, written] : baseline) {
    std::set<std::string> names;
    std::set<std::string> values;
    bool found = false;
    for (Case& each : result.cases) {
      for (const auto& param : each.params) names.insert(param.first);
      if (!each.params.contains(name)) continue;
      const Value& own = each.params.at(name);
      const auto whole =
          std::holds_alternative<std::string>(own) ? std::nullopt : whole_number(written);
      each.baseline[name] = whole ? Value(*whole) : written;
      values.insert(to_text(own));
      found = found || to_text(own) == to_text(each.baseline[name]);
    }
    if (values.empty()) {
      throw JobError("--baseline: no case has a parameter '{}'; {}", name,
                     suggest(name, {names.begin(), names.end()}));
    }
    if (!found) {
      throw JobError("--baseline: no case has {}={}; {}", name, to_text(written),
                     suggest(to_text(written), {values.begin(), values.end()}));
    }
  }
}

// The job's own choice stands only where it chose over the same parameters.
void set_best(Result& result, const Words& best) {
  Params known;
  for (Case& each : result.cases) {
    const Words own = known_once(best, each.params);
    if (!std::ranges::is_permutation(own, each.best)) each.finalist = 0;
    each.best = own;
    known.insert(each.params.begin(), each.params.end());
  }
  Words names;
  for (const auto& param : known) names.push_back(param.first);
  for (const std::string& name : best) {
    if (!known.contains(name))
      throw JobError("--best: no case has a parameter '{}'; {}", name, suggest(name, names));
  }
}

}  // namespace

int report(const ReportOptions& options) {
  const Words files = files_in(options.results);
  protect(files, options.output);
  Result result = read_all(files);
  if (!options.baseline.empty()) {
    set_baseline(result, parse_baseline(options.baseline, "--baseline"));
  }
  const std::map<std::string, std::string (*)(const Result&)> writers{{"html", result_html},
                                                                      {"csv", result_csv},
                                                                      {"junit", result_junit},
                                                                      {"gbench", result_gbench}};
  if (!options.best.empty()) set_best(result, options.best);
  if (!options.best.empty() && options.format == "csv") {
    emit(winners_csv(result), options.output);
  } else if (writers.contains(options.format)) {
    emit(writers.at(options.format)(result), options.output);
  } else {
    emit(with_winners(result_document(result), result), options.format, options.output);
  }
  return 0;
}

}  // namespace harness::cli
