// harness report
#include <fmt/ranges.h>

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
#include "result/merge.hpp"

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

// The files share their devices. Where several have one case on one device, every case gets its
// file as a parameter, so that they stay apart.
Result read_all(const Words& paths) {
  if (paths.size() == 1) return read_for_report(paths[0]);
  Result all;
  Words origins;               // of each case
  std::map<int, Words> files;  // of each device, with their dates
  std::set<std::string> keys;
  for (const std::string& path : paths) {
    Result next = read_for_report(path);
    if (&path == paths.data()) all.tool = next.tool;
    if (next.tool != all.tool) all.tool = "several tools";
    if (all.started.empty() || (!next.started.empty() && next.started < all.started))
      all.started = next.started;
    all.complete = all.complete && next.complete;
    std::vector<int> places;
    for (const Device& device : next.environment.devices) {
      places.push_back(add_device(all.environment, device, machine_of(next.environment, device)));
      files[places.back()].push_back(fmt::format("{} ({})", path, date_text(next)));
    }
    for (Case& each : next.cases) {
      each.device = places[each.device];
      keys.insert(key_of(each, each.device));
      origins.push_back(path);
      all.cases.push_back(std::move(each));
    }
  }
  for (std::size_t i = 0; keys.size() < origins.size() && i < origins.size(); ++i)
    all.cases[i].params["result_file"] = origins[i];
  for (const auto& [place, own] : files) {
    const std::string names =
        own.size() > 3 ? fmt::format("{} files, {} to {}", own.size(), own.front(), own.back())
                       : fmt::to_string(fmt::join(own, ", "));
    std::string& note = all.environment.devices[place].note;
    note = fmt::format("from {}{}{}", names, note.empty() ? "" : "; ", note);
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

// The finalists that the job chose are kept only if it compared the same parameters.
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
  protect(files, options.output, options.format);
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
