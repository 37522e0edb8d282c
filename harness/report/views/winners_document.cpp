#include "report/views/winners_document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.hpp"
#include "compare/baseline.hpp"
#include "compare/winners.hpp"
#include "report/views/documents.hpp"

namespace harness {
namespace {

constexpr std::size_t kMostTiesNamed = 6;

std::string choice_of(const Case& each) {
  Params chosen = each.params;
  std::erase_if(chosen,
                [&](const auto& param) { return !std::ranges::contains(each.best, param.first); });
  return to_text(chosen);
}

std::string ties_text(const std::vector<const Case*>& ties) {
  std::vector<std::string> names(std::min(ties.size(), kMostTiesNamed));
  std::transform(ties.begin(), ties.begin() + std::ssize(names), names.begin(),
                 [](const Case* each) { return choice_of(*each); });
  if (ties.size() > names.size())
    names.push_back(fmt::format("and {} more", ties.size() - names.size()));
  return fmt::format("tied: {}", fmt::join(names, "; "));
}

void add_remarks(Remarks& remarks, const Case& row, const Contest& contest) {
  if (contest.ranked.empty())
    return remarks.add(row, "no winner: no case passed with a possible time");
  const Case& winner = contest.winner();
  if (const auto ties = contest.ties(); !ties.empty()) remarks.add(row, ties_text(ties));
  if (!winner.verified) remarks.add(row, "no case is verified, so the winner may be wrong");
  if (winner.finalist == 0 && contest.ranked.size() > 1) {
    remarks.add(row, "the winner's time is from the runs that chose it, and may flatter it");
  }
  for (const Case* each : contest.entrants) {
    if (!each->timing || each->timing->time_ns >= winner.timing->time_ns ||
        std::ranges::contains(contest.ranked, each)) {
      continue;
    }
    return remarks.add(row, fmt::format("{} reads faster, but {}", choice_of(*each),
                                        is_impossible(*each) ? "its time is impossible"
                                        : each->verified     ? "it failed in another mode"
                                                             : "it is not verified"));
  }
}

std::vector<Cell> figures_of(const Contest& contest, const std::vector<std::string>& best,
                             const Speedups& speedups) {
  std::vector<Cell> cells(best.size() + 4, Cell(""));
  if (contest.ranked.empty()) {
    cells[0] = {"none", Tone::bad};
    return cells;
  }
  const Case& winner = contest.winner();
  auto cell = cells.begin();
  for (const std::string& name : best) {
    *cell++ = {winner.params.contains(name) ? to_text(winner.params.at(name)) : "",
               winner.verified ? Tone::good : Tone::doubtful};
  }
  cell[0] = time_text(winner.timing->time_ns);
  if (const auto found = speedups.find(&winner); found != speedups.end()) {
    const std::optional<Ratio>& speed = found->second.ratio;
    cell[1] = speed ? fmt::format("{:.2f}x", speed->value) : "baseline";
  }
  if (contest.ranked.size() > 1)
    cell[2] = change_text(contest.against_winner(*contest.ranked[1]).value);
  if (const std::size_t ties = contest.ties().size(); ties > 0) cell[3] = std::to_string(ties);
  return cells;
}

}  // namespace

Document winners_document(const Result& result) {
  const std::vector<Contest> contests = contests_in(result);
  if (contests.empty()) return {};
  const Speedups speedups = speedups_in(result);
  // A row stands for a contest as a case stands for itself, and has only the settings that it
  // fixes.
  std::vector<Case> rows(contests.size());
  std::map<std::vector<std::string>, std::vector<Subject>> subjects_by_best;
  for (std::size_t i = 0; i < contests.size(); ++i) {
    const Case& first = *contests[i].entrants[0];
    static_cast<CaseId&>(rows[i]) = without(first, first.best);
    subjects_by_best[first.best].push_back({&rows[i], subject_of(first, result).device});
  }
  Document document;
  for (const auto& [best, subjects] : subjects_by_best) {
    for (const Group& group : groups_of(subjects)) {
      std::vector<std::string> columns = best;
      columns.insert(columns.end(), {"time", "speed", "next best", "ties"});
      Table table = group.table(columns);
      Remarks remarks(group);
      for (const std::size_t member : group.members) {
        const Case& row = *subjects[member].result;
        const Contest& contest = contests[&row - rows.data()];
        std::vector<Cell>& cells = table.rows.emplace_back(group.labels_of(row));
        std::ranges::copy(figures_of(contest, best, speedups), std::back_inserter(cells));
        add_remarks(remarks, row, contest);
      }
      document.emplace_back(
          Heading{fmt::format("Best {} of {}", fmt::join(best, ", "), group.title)});
      document.emplace_back(std::move(table));
      remarks.write(document);
    }
  }
  return document;
}

Document with_winners(Document report, const Result& result) {
  const Document winners = winners_document(result);
  report.insert(first_heading(report), winners.begin(), winners.end());
  return report;
}

}  // namespace harness
