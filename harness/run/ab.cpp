#include "run/ab.hpp"

#include "run/strategies/verdicts.hpp"

namespace harness {

Comparison compare_sides(const std::vector<BuiltSide>& sides, DeviceMonitor& monitor,
                         const AbSettings& settings) {
  Comparison made;
  std::vector<Side> of_job;
  for (const BuiltSide& side : sides) {
    Result head = head_for(side.cases, monitor);
    head.not_run = side.not_run;
    head.revision = side.revision;
    Journal journal = settings.journal_for(side.name, head);
    of_job.push_back({side.cases, side.targets, std::move(journal), std::move(head)});
    made.names.push_back(side.name);
  }
  const std::optional<double> budget = settings.policy.budget_s;
  const Policy policy{settings.policy.runs, 1,
                      budget.value_or(kAbBudgetPerSideS * static_cast<double>(sides.size()))};
  const UntilDecided strategy(settings.judging, budget ? kMostRuns : kAbMostRuns);
  Job job(std::move(of_job), monitor, policy, strategy);
  made.results = job.run();
  made.diffs = against_first(made.results, settings.judging);
  for (std::size_t side = 1; side < sides.size(); ++side) {
    Words& notes = made.diffs[side - 1].notes;
    for (const Words& more : {sides[0].notes, sides[side].notes})
      notes.insert(notes.end(), more.begin(), more.end());
  }
  for (std::size_t side = 0; side < sides.size(); ++side) made.paths.push_back(job.path_of(side));
  return made;
}

}  // namespace harness
