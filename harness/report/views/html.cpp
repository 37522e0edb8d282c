// The pages of a result and of a diff: what was found, then charts, then the tables, and last each
// case's samples and kernels.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compare/baseline.hpp"
#include "report/export/formats.hpp"
#include "report/render/charts.hpp"
#include "report/render/page.hpp"
#include "report/views/documents.hpp"
#include "report/views/kernel_sections.hpp"
#include "report/views/sweep_chart.hpp"
#include "report/views/winners_document.hpp"

namespace harness {
namespace {

// With every sample of more cases than this, a page is slow to open.
constexpr std::size_t kMostDetailedCases = 1000;

std::string short_label(const Group& group, const Case& each) {
  return fmt::format("{} {}", each.plugin, group.name_of(each));
}

void add_details(pugi::xml_node body, const std::string& label, const std::vector<Sided>& sides,
                 std::optional<Timer> timer) {
  const pugi::xml_node details = add(body, "details");
  add(details, "summary", label);
  std::vector<SampleSet> sets;
  Document document;
  for (const auto& [side, each] : sides) {
    if (each->timing) {
      const Timer shown = timer.value_or(each->timing->timer);
      const Runs& runs = each->timing->runs.at(shown);
      sets.push_back({fmt::format("{} {} runs, {}", side, runs.size(), name_of(shown)), &runs});
    }
    if (!each->kernels.empty()) {
      Table table = kernel_table(*each);
      table.columns[0] = side + " kernel";
      document.emplace_back(std::move(table));
    }
    for (const Diagnosis& diagnosis : each->diagnoses) {
      document.emplace_back(Line{fmt::format("{} [{}] {}. {}", side, diagnosis.code,
                                             diagnosis.message, diagnosis.remedy)});
    }
  }
  if (!sets.empty()) add_sample_chart(details, sets);
  add_document(details, document);
}

// What the page shows of one subject.
struct Entry {
  std::vector<Sided> sides;
  std::optional<Ratio> ratio;
  Tone tone = Tone::plain;
};

// "2027-01-04 11:48 UTC, nightly"
std::string dateline(const Result& result) {
  std::string text =
      result.started.size() < 16
          ? "Undated"
          : fmt::format("{} {} UTC", result.started.substr(0, 10), result.started.substr(11, 5));
  if (!result.label.empty()) text += ", " + result.label;
  return text;
}

struct Contents {
  const char* title;
  std::vector<std::string> datelines;
  Table alarms;  // the failures or the changes, a row for each
  Document winners;
  Document document;  // the text report: lines to be read first, and a summary at the end
  const char* ratio_title;
  bool ratio_timer;  // whether samples are shown on the timer of the case's ratio
  std::function<void(pugi::xml_node)> add_more;  // after the other charts
  Document verdict{};                            // before all else
};

// Leaves the rest of the document.
void add_findings(pugi::xml_node body, Contents& contents) {
  Document& document = contents.document;
  const auto rest = first_heading(document);
  add_document(body, contents.verdict);
  for (const std::string& line : contents.datelines) add(body, "p", line);
  add_document(body, {document.begin(), rest});
  add_document(body, {document.back()});
  document = {rest, document.end() - 1};
  if (!contents.alarms.rows.empty())
    add_document(add(body, "div", {}, {{"class", "brief"}}), {contents.alarms});
  add_document(body, contents.winners);
}

std::string page_of(Contents contents, const std::vector<Subject>& subjects,
                    const std::vector<Entry>& entries) {
  const Page page(contents.title);
  add_findings(page.body, contents);
  const std::vector<Group> groups = groups_of(subjects);
  std::vector<RatioMark> marks;
  for (const Group& group : groups) {
    std::vector<Sided> cases;
    for (const std::size_t member : group.members) {
      const Entry& entry = entries[member];
      cases.insert(cases.end(), entry.sides.begin(), entry.sides.end());
      if (const auto& ratio = entry.ratio) {
        marks.push_back({short_label(group, *subjects[member].result), ratio->value,
                         ratio->ci95.value_or(Interval{ratio->value, ratio->value}), entry.tone});
      }
    }
    add_sweep_charts(page.body, group, cases);
  }
  if (!marks.empty()) {
    add(page.body, "h2", contents.ratio_title);
    add_ratio_chart(page.body, marks);
  }
  contents.add_more(page.body);
  add_document(page.body, contents.document);

  add(page.body, "h2", "Each case's samples, kernels and diagnoses");
  if (subjects.size() > kMostDetailedCases) {
    add(page.body, "p", fmt::format("This list has the first {} cases.", kMostDetailedCases));
  }
  const pugi::xml_node list = subjects.size() > 20 ? add(page.body, "details") : page.body;
  if (list != page.body) add(list, "summary", "Show the list");
  for (const Group& group : groups) {
    for (const std::size_t member : group.members) {
      const Case& each = *subjects[member].result;
      const Entry& entry = entries[member];
      if (member >= kMostDetailedCases || (!each.timing && each.diagnoses.empty())) continue;
      add_details(
          list,
          fmt::format("{} ({}) {}", short_label(group, each), name_of(each.mode),
                      subjects[member].device),
          entry.sides,
          contents.ratio_timer && entry.ratio ? std::optional(entry.ratio->timer) : std::nullopt);
    }
  }
  return page.text();
}

}  // namespace

std::string result_html(const Result& result) {
  const Speedups speedups = speedups_in(result);
  std::vector<Entry> entries;
  entries.reserve(result.cases.size());
  Table failures{{"status", "mode", "case", "cause"}, 4};
  for (const Case& each : result.cases) {
    if (is_failure(each.status)) {
      failures.rows.push_back({{std::string(name_of(each.status)), Tone::bad},
                               std::string(name_of(each.mode)),
                               to_text(each),
                               each.diagnoses.empty() ? "" : each.diagnoses[0].message});
    }
    entries.push_back(
        {{{"", &each}}, speedups.contains(&each) ? speedups.at(&each).ratio : std::nullopt});
  }
  return page_of({"harness result",
                  {dateline(result)},
                  failures,
                  winners_document(result),
                  result_document(result),
                  "Speed against the baseline, with 95% intervals",
                  false,
                  [&](pugi::xml_node body) { add_rooflines(body, result); }},
                 subjects_of(result), entries);
}

std::string diff_html(const Diff& diff) {
  std::vector<Subject> subjects;
  std::vector<Entry> entries;
  Table changes{{"verdict", "change", "mode", "case"}, 4};
  for (const CaseDiff& pair : diff.cases) {
    if (pair.fails || pair.output_changed || pair.verdict == Verdict::slower ||
        tone_of(pair) == Tone::good) {
      changes.rows.push_back({{verdict_text(pair), tone_of(pair)},
                              pair.ratio ? change_text(pair.ratio->value) : "",
                              std::string(name_of(pair.either().mode)),
                              to_text(pair.either())});
    }
    subjects.push_back(subject_in(diff, pair));
    Entry& entry = entries.emplace_back(
        Entry{{{"old", pair.before}, {"new", pair.after}}, pair.ratio, tone_of(pair)});
    std::erase_if(entry.sides, [](const Sided& side) { return side.second == nullptr; });
  }
  return page_of(
      {"harness diff",
       {fmt::format("Measured: {} (old); {} (new)", dateline(*diff.before), dateline(*diff.after))},
       changes,
       {},
       diff_details(diff),
       "New time over old, with 95% intervals",
       true,
       [&](pugi::xml_node body) {
         add_rooflines(body, *diff.before, "(old)");
         add_rooflines(body, *diff.after, "(new)");
         add_sass_diffs(body, diff.sass);
       },
       verdict_document({&diff, 1})},
      subjects, entries);
}

}  // namespace harness
