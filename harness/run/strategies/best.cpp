#include "run/strategies/best.hpp"

#include <algorithm>

#include "compare/baseline.hpp"
#include "compare/winners.hpp"

namespace harness {
namespace {

// A rival is worth further runs while it may be this much faster than the leader.
constexpr double kRegret = 0.005;
constexpr int kMostRunsOfRivals = 32;

}  // namespace

Wanted UntilWon::choose(const std::vector<Result>& so_far) const {
  Wanted wanted = others_.choose(so_far);
  for (const Contest& contest : contests_in(so_far.at(0))) {
    for (const Case* each : contest.entrants) {
      wanted.first.erase(key_of(*each));
      wanted.later.erase(key_of(*each));
    }
    if (contest.is_decided()) continue;
    for (const Case* rival : contest.ranked) {
      if (rival == &contest.winner() || run_count(*rival->timing) >= kMostRunsOfRivals ||
          contest.is_beaten(*rival))
        continue;
      if (contest.against_winner(*rival).ci95.value_or(Interval{})[0] < 1 - kRegret) {
        wanted.first.insert({key_of(*rival), key_of(contest.winner())});
      }
    }
  }
  return wanted;
}

Demands UntilWon::demand(const SoFar& so_far, bool last) const {
  const Result result = std::move(so_far().at(0));
  Demands demands;
  const Speedups speedups = speedups_in(result);
  const auto want = [&](const Case& each, int runs) {
    if (run_count(*each.timing) < runs)
      demands[key_of(each)].runs = std::max(demands[key_of(each)].runs, runs);
    return run_count(*each.timing) < runs;
  };
  for (const Contest& contest : contests_in(result)) {
    if (contest.ranked.empty()) continue;
    const bool chosen = contest.is_decided();
    bool open = false;
    for (const Case* rival : contest.ranked) {
      if (chosen ? rival->finalist == 0 : contest.is_beaten(*rival)) continue;
      open |= want(*rival, !chosen && contest.is_beaten(*rival, 2) ? 2 : runs_);
    }
    if (const auto found = speedups.find(&contest.winner()); found != speedups.end()) {
      want(*found->second.twin, runs_);
    }
    if (!last || open || chosen || contest.ranked.size() < 2) continue;
    for (const int place : {1, 2}) demands[key_of(*contest.ranked[place - 1])] = {runs_, place};
  }
  return demands;
}

}  // namespace harness
