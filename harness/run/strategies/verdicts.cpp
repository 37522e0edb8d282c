#include "run/strategies/verdicts.hpp"

#include "compare/parts.hpp"
#include "compare/times.hpp"

namespace harness {

std::vector<Diff> against_first(const std::vector<Result>& results, const DiffOptions& judging) {
  std::vector<Diff> diffs;
  for (std::size_t side = 1; side < results.size(); ++side) {
    diffs.push_back(diff(results[0], results[side], judging));
  }
  return diffs;
}

Wanted UntilDecided::choose(const std::vector<Result>& so_far) const {
  Wanted wanted;
  for (const Diff& each : against_first(so_far, judging_)) {
    for (const CaseDiff& pair : each.cases) {
      if (more_runs_may_decide(pair, most_runs_) || more_runs_may_decide_a_part(pair, most_runs_)) {
        wanted.first.insert({key_of(*pair.before), key_of(*pair.after)});
      }
    }
  }
  return wanted;
}

}  // namespace harness
