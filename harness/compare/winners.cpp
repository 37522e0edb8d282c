#include "compare/winners.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "stats/tick.hpp"

namespace harness {
namespace {

constexpr double kTie = 0.01;
// One run has no interval of its own, and a process can fall on a level a few percent high.
constexpr double kLeadOverOneRun = 0.05;

// The cases that failed in a mode other than timing, which may have run them at other sizes.
class OtherFailures {
 public:
  explicit OtherFailures(const Result& result) {
    for (const Case& each : result.cases) {
      if (!traits_of(each.mode).timed && is_failure(each.status) &&
          each.status != Status::not_checked) {
        keys_[each.mode_params].insert(key_without(each, each.mode_params));
      }
    }
  }

  bool include(const Case& timed) const {
    return std::ranges::any_of(keys_, [&](const auto& failed) {
      return failed.second.contains(key_without(timed, failed.first));
    });
  }

 private:
  static std::string key_without(const Case& each, const std::vector<std::string>& names) {
    CaseId id = without(each, names);
    return key_of({id.plugin, id.params, id.env}, each.device);
  }

  std::map<std::vector<std::string>, std::unordered_set<std::string>> keys_;
};

double noise_of(const std::vector<const Case*>& cases) {
  double squares = 0;
  double freedom = 0;
  for (const Case* each : cases) {
    if (run_count(*each->timing) < 2) continue;
    const Mean mean = mean_of(estimate_of(*each->timing, each->timing->timer).kept);
    squares +=
        (mean.count - 1) * mean.variance * mean.count / std::max(mean.value * mean.value, 1.0);
    freedom += mean.count - 1;
  }
  return freedom > 0 ? std::sqrt(squares / freedom) : 0;
}

// Cases of one job always share the wall clock.
Ratio ratio_between(const Case& a, const Case& b) {
  return ratio_of(*a.timing, *b.timing).value_or(Ratio{});
}

bool is_surely_faster(const Case& rival, const Case& chosen) {
  const Ratio ratio = ratio_between(rival, chosen);
  return ratio.value > 1 + kTie && ratio.ci95 && (*ratio.ci95)[0] > 1;
}

void rank(Contest& contest, const OtherFailures& failures) {
  std::vector<const Case*>& ranked = contest.ranked;
  std::ranges::copy_if(contest.entrants, std::back_inserter(ranked), [&](const Case* each) {
    return each->status == Status::ok && has_trusted_time(*each) && !failures.include(*each);
  });
  if (std::ranges::any_of(ranked, std::mem_fn(&Case::verified))) {
    std::erase_if(ranked, std::not_fn(std::mem_fn(&Case::verified)));
  }
  // Each pair has its own timer, so all are ranked by their ratios to the one that beat the others.
  const Case* best = ranked.empty() ? nullptr : ranked[0];
  for (const Case* each : ranked) {
    if (ratio_between(*best, *each).value < 1) best = each;
  }
  std::unordered_map<const Case*, double> slowness;
  for (const Case* each : ranked) slowness[each] = ratio_between(*best, *each).value;
  std::ranges::stable_sort(ranked, {}, [&](const Case* each) { return slowness.at(each); });
  contest.noise = noise_of(ranked);

  // The lowest of many times is a lucky one, so the job's own choice stands unless fresh runs
  // overturn it.
  const auto finalist = [&](int place) {
    return std::ranges::find_if(ranked, [&](const Case* each) { return each->finalist == place; });
  };
  auto chosen = finalist(1);
  const auto second = finalist(2);
  if (!contest.is_decided()) return;
  if (chosen == ranked.end() || (second != ranked.end() && is_surely_faster(**second, **chosen)))
    chosen = second;
  if (chosen != ranked.end()) std::rotate(ranked.begin(), chosen, chosen + 1);
}

}  // namespace

bool Contest::is_decided() const { return std::ranges::count(entrants, 1, &Case::finalist) > 0; }

Ratio Contest::against_winner(const Case& rival) const { return ratio_between(winner(), rival); }

bool Contest::is_beaten(const Case& rival, int runs) const {
  const Timing& timing = *rival.timing;
  if (std::ssize(timing.disturbed_runs) >= runs) return false;
  const Ratio ratio = against_winner(rival);
  if (!timing.runs.contains(ratio.timer)) return false;
  const std::vector<double> times = run_times(timing, ratio.timer);
  const double lead = runs == 1 ? std::max(kLeadOverOneRun, 6 * noise) : std::max(kTie, 3 * noise);
  return *std::min_element(times.begin(), times.end()) >
         ratio.old_ns * (1 + lead) + tick_of(timing, ratio.timer);
}

bool Contest::is_beaten(const Case& rival) const {
  return is_beaten(rival, run_count(*rival.timing));
}

std::vector<const Case*> Contest::ties() const {
  std::vector<const Case*> tied(ranked.begin() + 1, ranked.end());
  std::erase_if(tied, [&](const Case* rival) {
    const Ratio ratio = against_winner(*rival);
    return ratio.value > 1 + kTie && (!ratio.ci95 || (*ratio.ci95)[0] > 1 || is_beaten(*rival));
  });
  return tied;
}

std::vector<Contest> contests_in(const Result& result) {
  std::vector<Contest> contests;
  std::unordered_map<std::string, std::size_t> places;
  for (const Case& each : result.cases) {
    if (each.best.empty() || !traits_of(each.mode).timed) continue;
    const auto [place, added] =
        places.try_emplace(key_of(without(each, each.best), each.device), contests.size());
    if (added) contests.emplace_back();
    contests[place->second].entrants.push_back(&each);
  }
  const OtherFailures failures(result);
  for (Contest& contest : contests) rank(contest, failures);
  return contests;
}

}  // namespace harness
