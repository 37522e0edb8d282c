// harness ab
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "compare/sass_diff.hpp"
#include "config/command.hpp"
#include "report/views/documents.hpp"
#include "run/ab.hpp"

namespace harness::cli {

namespace fs = std::filesystem;

namespace {

// The sides are called a, b and so on, and all their cases have the first command's name.
std::vector<SidePlan> plans_of_commands(const AbOptions& options) {
  if (options.commands.size() > 26) throw JobError("ab takes 26 commands at most");
  Selection selection = options.selection;
  std::vector<SidePlan> plans;
  for (const std::string& line : options.commands) {
    selection.command = split_words(line, "--command");
    if (selection.name.empty()) selection.name = default_name(selection.command);
    plans.push_back({std::string(1, static_cast<char>('a' + plans.size())), workloads_of(selection),
                     Catalog::everywhere({})});
  }
  return plans;
}

std::vector<SidePlan> plans_of(const AbOptions& options) {
  const bool of_commands = !options.commands.empty();
  const bool is_range = !options.sides.empty() && options.sides[0].starts_with("git:") &&
                        options.sides[0].contains("..");
  if (of_commands ? options.commands.size() < 2 || !options.selection.configs.empty()
                  : options.sides.size() < 2 && !is_range) {
    throw JobError("ab takes a config and two sides or more, or else --command twice or more");
  }
  return of_commands ? plans_of_commands(options)
                     : plan_sides(options.sides, workloads_of(options.selection));
}

Journal journal_for(const AbOptions& options, const std::string& name, const Result& head) {
  if (options.output.empty()) {
    return Journal::named("results", stem_for(options.selection, head) + "-" + name, false);
  }
  std::error_code reported_below;
  fs::create_directories(options.output, reported_below);
  return Journal::at(fs::path(options.output) / (name + ".json"));
}

// Writes them beside the side's result, and says so.
void keep_sass_diffs(const Diff& diff, fs::path path, Document& document) {
  path.replace_extension("sass.diff");
  std::string text;
  for (const auto& [title, lines] : sass_diffs_of(diff)) {
    text += fmt::format("--- {0}\n+++ {0}\n{1}\n", printable(title), lines);
  }
  std::error_code absent;
  fs::remove(path, absent);  // an earlier job's
  if (text.empty()) return;
  write_file(path, text);
  document.emplace_back(Line{"Machine code that changed: " + path.string(), 0, true});
}

}  // namespace

int ab(const AbOptions& options) {
  catch_interrupts();
  DeviceMonitor monitor(options.selection.device);
  std::vector<SidePlan> plans = plans_of(options);
  AbSettings settings{policy_of(options.sampling), options_of(options.judging),
                      std::bind_front(journal_for, options)};
  settings.judging.needs_a_passing_case = true;
  if (monitor.devices().size() > 1) {
    throw JobError("ab compares builds on one card; give --device a number");
  }
  Words skips;  // what to say of each side that may be skipped, if it is
  for (const SidePlan& plan : plans)
    skips.push_back(plan.inside_range ? plan.name + " was skipped: " : "");
  std::vector<BuiltSide> sides;
  Document skipped;
  auto built = build_sides(std::move(plans), choice_of(options.selection), monitor.devices());
  for (const auto& [side, skip] : std::views::zip(built, skips)) {
    if (side) {
      sides.push_back(std::move(*side));
    } else if (skip.empty()) {
      throw JobError("{}", side.error());
    } else {
      skipped.emplace_back(Line{skip + first_error(side.error())});
    }
  }
  const auto [names, paths, results, diffs] = compare_sides(sides, monitor, settings);

  Document document = sides_document(names, diffs);
  document.insert(document.end(), skipped.begin(), skipped.end());
  for (const std::string& path : paths) document.emplace_back(Line{"Result: " + path, 0, true});
  for (std::size_t side = 1; side < names.size() && results[0].complete; ++side) {
    keep_sass_diffs(diffs[side - 1], paths[side], document);
  }
  emit(document, options.format);
  if (!results[0].complete) throw JobError("interrupted");
  int status = 0;
  for (const Diff& each : diffs) status = std::max(status, each.exit_status);
  return status;
}

}  // namespace harness::cli
