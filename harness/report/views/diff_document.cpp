// The report of a diff: what a reader must know, what fails, what differs, and then every case.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/units.hpp"
#include "compare/evidence.hpp"
#include "compare/kernel_evidence.hpp"
#include "report/views/documents.hpp"
#include "report/views/groups.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

std::string time_or_status(const Case* side) {
  if (side == nullptr) return {};
  return side->timing ? time_text(estimate_of(*side->timing, side->timing->timer).ns)
                      : std::string(name_of(side->status));
}

void add_failures(Document& document, const Diff& diff) {
  for (const CaseDiff& pair : diff.cases) {
    if (!pair.fails) continue;
    const Case& each = pair.either();
    document.emplace_back(
        Heading{fmt::format("{}: {} ({})", verdict_text(pair), to_text(each), name_of(each.mode)),
                Tone::bad});
    if (const auto& ratio = pair.ratio) {
      document.emplace_back(
          Line{fmt::format("{} -> {}: {} {}", time_text(ratio->old_ns), time_text(ratio->new_ns),
                           change_text(ratio->value), half_width_text(*ratio)),
               1});
    }
    for (const std::string& line : pair.evidence) document.emplace_back(Line{line, 1});
  }
}

// Plugins that one toolkit built share most of their differences, so those share a line.
void add_environment(Document& document, const Diff& diff) {
  document.emplace_back(Heading{diff.environment.empty()
                                    ? "Nothing that was recorded differs in the environment"
                                    : "What differs in the environment"});
  std::vector<std::pair<std::string, std::vector<std::string>>> changes;
  for (const Difference& each : diff.environment) {
    const std::string change = fmt::format("{}: {} -> {}", each.what, each.before, each.after);
    auto known = std::ranges::find_if(changes, [&](auto& entry) { return entry.first == change; });
    if (known == changes.end()) known = changes.insert(known, {change, {}});
    if (!each.plugin.empty()) known->second.push_back(each.plugin);
  }
  for (const auto& [change, plugins] : changes) {
    document.emplace_back(Line{
        plugins.empty() ? change : fmt::format("{} ({})", change, fmt::join(plugins, ", ")), 1});
  }
}

void add_evidence(Document& document, const Group& group, const Diff& diff) {
  Remarks remarks(group);
  for (const std::size_t member : group.members) {
    const CaseDiff& pair = diff.cases[member];
    if (pair.fails) continue;
    for (const std::string& line : pair.evidence) {
      // Other evidence is in its figures.
      if (line.contains("would settle it") || line.contains("two levels")) {
        remarks.add_example(pair.either(), line);
      } else {
        remarks.add(pair.either(), line);
      }
    }
  }
  remarks.write(document);
}

Heading summary_of(const Diff& diff) {
  std::map<Verdict, int> counts;
  int changed = 0;
  for (const CaseDiff& pair : diff.cases) {
    ++counts[pair.verdict];
    changed += pair.output_changed ? 1 : 0;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  std::string text = parts.empty() ? "No cases" : fmt::to_string(fmt::join(parts, ", "));
  if (changed > 0) text += fmt::format("; {} with output_changed", changed);
  if (diff.mean_ratio) {
    text += fmt::format("; geometric mean of the times {}", change_text(*diff.mean_ratio));
  }
  return {text, diff.exit_status == 0 ? Tone::good : Tone::bad};
}

void add_preamble(Document& document, const Diff& diff) {
  for (const std::string& note : diff.notes) document.emplace_back(Line{note});
  add_failures(document, diff);
  add_environment(document, diff);
}

std::vector<Group> groups_in(const Diff& diff) {
  std::vector<Subject> subjects;
  subjects.reserve(diff.cases.size());
  for (const CaseDiff& pair : diff.cases) subjects.push_back(subject_in(diff, pair));
  return groups_of(subjects);
}

// What the table of several sides would hide: why a case fails on both, and what changed in the
// kernels and the memory of those that pass.
std::vector<std::string> remarks_on(const CaseDiff& pair) {
  if (pair.fails || pair.before == nullptr || pair.after == nullptr) return {};
  if (pair.verdict == Verdict::failing) return pair.evidence;
  std::vector<std::string> lines;
  if (!pair.before->kernels.empty() && !pair.after->kernels.empty())
    lines = changes_among(pair.kernel_pairs);
  lines.push_back(memory_change_text(*pair.before, *pair.after));
  std::erase(lines, "");
  return lines;
}

void add_remarks(Document& document, const Diff& diff) {
  for (const Group& group : groups_in(diff)) {
    Remarks remarks(group);
    for (const std::size_t member : group.members) {
      const CaseDiff& pair = diff.cases[member];
      for (const std::string& line : remarks_on(pair)) remarks.add(*pair.after, line);
    }
    Document lines;
    remarks.write(lines);
    if (!lines.empty()) document.emplace_back(Heading{"Notes on " + group.title});
    document.insert(document.end(), lines.begin(), lines.end());
  }
}

}  // namespace

Subject subject_in(const Diff& diff, const CaseDiff& pair) {
  return subject_of(pair.either(), pair.after != nullptr ? *diff.after : *diff.before);
}

std::string verdict_text(const CaseDiff& pair) {
  return fmt::format("{}{}", name_of(pair.verdict), pair.output_changed ? ", output_changed" : "");
}

std::string change_text(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f}x slower", ratio);
  if (ratio <= 0.5) return fmt::format("{:.1f}x faster", 1 / ratio);
  return fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

std::string half_width_text(const Ratio& ratio) {
  if (!ratio.ci95) return {};
  const double percent = 100 * ((*ratio.ci95)[1] / ratio.value - 1);
  return percent < 1000 ? fmt::format("±{:.1f}%", percent) : "wide";
}

Tone tone_of(const CaseDiff& pair) {
  if (pair.fails) return Tone::bad;
  if (pair.verdict == Verdict::faster || pair.verdict == Verdict::fixed) return Tone::good;
  return pair.verdict == Verdict::same || pair.verdict == Verdict::added ? Tone::plain
                                                                         : Tone::doubtful;
}

Document diff_document(const Diff& diff) {
  Document document = verdict_document({&diff, 1});
  std::ranges::move(diff_details(diff), std::back_inserter(document));
  return document;
}

Document diff_details(const Diff& diff) {
  Document document;
  add_preamble(document, diff);
  for (const Group& group : groups_in(diff)) {
    Table table = group.table({"old", "new", "change", "95%", "verdict"});
    for (const std::size_t member : group.members) {
      const CaseDiff& pair = diff.cases[member];
      const auto& ratio = pair.ratio;
      std::vector<Cell>& row = table.rows.emplace_back(group.labels_of(pair.either()));
      row.insert(row.end(), {ratio ? time_text(ratio->old_ns) : time_or_status(pair.before),
                             ratio ? time_text(ratio->new_ns) : time_or_status(pair.after),
                             ratio ? change_text(ratio->value) : "",
                             ratio ? half_width_text(*ratio) : "",
                             {verdict_text(pair), tone_of(pair)}});
    }
    document.emplace_back(Heading{group.title});
    document.emplace_back(std::move(table));
    add_evidence(document, group, diff);
  }
  for (const CaseDiff& pair : diff.cases) add_parts(document, pair);
  document.emplace_back(summary_of(diff));
  return document;
}

Document sides_document(const std::vector<std::string>& names, const std::vector<Diff>& diffs) {
  Document document = verdict_document(diffs, names);
  if (diffs.size() == 1) {
    std::ranges::move(diff_details(diffs[0]), std::back_inserter(document));
    return document;
  }
  std::set<std::string> legend;
  // A row is a case of the baseline, or one that a later side added.
  std::vector<Subject> subjects = subjects_of(*diffs.at(0).before);
  std::vector<std::vector<Cell>> figures;
  std::unordered_map<std::string, std::size_t> rows;
  const auto row_of = [&](const Case& each) { return key_of(each, each.device); };
  for (const Subject& subject : subjects) {
    rows[row_of(*subject.result)] = figures.size();
    figures.emplace_back(names.size(), Cell("")).front() = time_or_status(subject.result);
  }
  for (std::size_t side = 1; side < names.size(); ++side) {
    const Diff& diff = diffs[side - 1];
    document.emplace_back(Heading{fmt::format("{} against {}", names[side], names[0])});
    add_preamble(document, diff);
    add_remarks(document, diff);
    for (const CaseDiff& pair : diff.cases) {
      add_parts(document, pair);
      const auto [row, added] = rows.try_emplace(
          row_of(pair.before != nullptr ? *pair.before : *pair.after), figures.size());
      if (added) {
        subjects.push_back(subject_in(diff, pair));
        figures.emplace_back(names.size(), Cell(""));
      }
      const std::string verdict =
          pair.verdict == Verdict::inconclusive ? "?" : std::string(name_of(pair.verdict));
      std::string text = pair.ratio ? change_text(pair.ratio->value) : verdict;
      if (pair.verdict == Verdict::inconclusive) legend.insert("? is inconclusive.");
      if (pair.output_changed) legend.insert("* is output_changed.");
      if (!text.ends_with(verdict)) text += " " + verdict;
      figures[row->second][side] = {text + (pair.output_changed ? "*" : ""), tone_of(pair)};
    }
  }
  for (const Group& group : groups_of(subjects)) {
    Table table = group.table(names);
    for (const std::size_t member : group.members) {
      std::vector<Cell>& row = table.rows.emplace_back(group.labels_of(*subjects[member].result));
      row.insert(row.end(), figures[member].begin(), figures[member].end());
    }
    document.emplace_back(Heading{group.title});
    document.emplace_back(std::move(table));
  }
  if (!legend.empty()) document.emplace_back(Line{fmt::to_string(fmt::join(legend, " ")), 1});
  document.emplace_back(Heading{"Against " + names[0]});
  for (std::size_t side = 1; side < names.size(); ++side) {
    document.emplace_back(Line{names[side] + ": " + summary_of(diffs[side - 1]).text, 1});
  }
  document.emplace_back(Line{"`harness diff` gives each pair's evidence.", 1});
  return document;
}

}  // namespace harness
