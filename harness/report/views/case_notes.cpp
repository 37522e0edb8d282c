#include "report/views/case_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.hpp"
#include "report/views/case_table.hpp"
#include "stats/levels.hpp"

namespace harness {
namespace {

// What the timed launches of a group's cases were shown to do, in one line.
std::string proof_text(const Group& group, const Result& result) {
  std::set<std::int64_t> counts;
  std::set<std::string> inputs;
  std::size_t verified = 0;
  bool any_without = false;
  for (const std::size_t member : group.members) {
    const Case& each = result.cases[member];
    if (!each.launches || !each.verified) continue;
    ++verified;
    counts.insert(each.launches->checked);
    any_without |= each.followed.empty();
    if (!each.followed.empty()) inputs.insert(fmt::to_string(fmt::join(each.followed, ", ")));
  }
  if (verified == 0) return {};
  const char* whose = group.members.size() == 1          ? ""
                      : group.members.size() == verified ? " of each case"
                                                         : " of each verified case";
  const std::string response =
      inputs.empty() ? "no input can be varied"
                     : fmt::format("the answer follows changes to {}{}", fmt::join(inputs, "; or "),
                                   any_without ? " where an input can be varied" : "");
  return fmt::format("verified: {}{} launches{} were right, and {}", *counts.begin(),
                     counts.size() == 1 ? "" : fmt::format(" to {}", *counts.rbegin()), whose,
                     response);
}

// Such a speed is not the ratio of the two times in the table.
void add_other_timer(Remarks& remarks, const Case& each, const Speedup& speedup) {
  const auto& [twin, ratio] = speedup;
  if (!ratio || !each.timing || !twin->timing || twin->timing->timer == each.timing->timer) return;
  remarks.add_example(
      each, fmt::format("speed is by the {} timer for both: {} against the baseline's {}",
                        name_of(ratio->timer), time_text(ratio->old_ns), time_text(ratio->new_ns)));
}

void add_circumstances(Remarks& remarks, const Case& each) {
  Params replaced;
  for (const std::string& name : each.mode_params) {
    if (each.params.contains(name)) replaced[name] = each.params.at(name);
  }
  if (!replaced.empty())
    remarks.add(each, fmt::format("ran at {}, from mode_params", to_text(replaced)));
  if (const std::string levels =
          each.timing ? two_levels_text(*each.timing, each.timing->timer) : "";
      !levels.empty())
    remarks.add_example(each, levels);
  if (each.suppressed > 0)
    remarks.add(each, fmt::format("suppressed findings: {}", each.suppressed));
  for (const Finding& error : each.handled_api_errors) {
    remarks.add(each, fmt::format("handled API error: {} gave {} (x{})", error.function,
                                  error.message, error.count));
  }
}

}  // namespace

void CaseNotes::write(Document& document, const Group& group) {
  for (const std::string& text :
       {proof_text(group, result_), shared_metrics_text(group, result_)}) {
    if (!text.empty()) document.emplace_back(Line{text, 1});
  }
  write_legend(document, group);
  Remarks remarks(group);
  std::set<std::string> remedies;
  for (const std::size_t member : group.members) {
    const Case& each = result_.cases[member];
    if (is_failure(each.status)) continue;
    if (speedups_.contains(&each)) add_other_timer(remarks, each, speedups_.at(&each));
    add_circumstances(remarks, each);
    for (const Diagnosis& note : each.diagnoses) {
      if (note.code == "noisy") continue;  // the legend has it
      const std::string remedy = said_.contains(note.remedy) ? "" : note.remedy;
      remarks.add_example(each, fmt::format("{}: {}. {}", note.code, note.message, remedy));
      remedies.insert(note.remedy);
    }
  }
  remarks.write(document);
  said_.merge(remedies);
}

// What the table's own marks mean, for those that it has. They say which rows are meant.
void CaseNotes::write_legend(Document& document, const Group& group) {
  const auto explain = [&](const std::string& text) {
    if (said_.insert(text).second) document.emplace_back(Line{text, 1});
  };
  for (const std::size_t member : group.members) {
    const Case& each = result_.cases[member];
    if (!each.timing) continue;
    if (!each.prepared.empty())
      explain("prepared: inputs that the set-up or the first launch worked on, outside the time");
    for (const Diagnosis& note : each.diagnoses) {
      if (note.code == "noisy") explain(fmt::format("noisy: {}. {}", note.message, note.remedy));
    }
  }
}

}  // namespace harness
