#include "compare/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "compare/environment.hpp"
#include "compare/evidence.hpp"
#include "stats/centre.hpp"
#include "stats/changes.hpp"

namespace harness {
namespace {

using Lines = std::vector<std::string>;

// A level's clock is the median of so many results.
constexpr std::size_t kClockWindow = 5;
// A step this near to a move between cards is taken for its echo, unless it is clearly elsewhere.
constexpr std::size_t kNearMove = 2;
constexpr double kErrorsIn95 = 1.96;

class Historian {
 public:
  Historian(const Archive& archive, double threshold)
      : archive_(archive), threshold_(std::log1p(threshold)) {}

  History write() {
    History history{&archive_, {}};
    std::vector<std::vector<Shift>> shifts;
    for (const Track& track : archive_.tracks) {
      const Trend& trend =
          history.cases.emplace_back(CaseHistory{&track, trend_of(track, archive_), {}}).trend;
      for (const Shift& shift :
           shifts.emplace_back(shifts_in(trend.logs, trend.noise, threshold_))) {
        if (shift.is_step)
          votes_[trend.points[shift.at]->at] +=
              1 / static_cast<double>(shift.latest - shift.earliest + 1);
      }
    }
    for (std::size_t i = 0; i < history.cases.size(); ++i) {
      CaseHistory& each = history.cases[i];
      for (const Shift& shift : shifts[i]) add_shift(each, shift);
      for (const Trend::Move& move : each.trend.moves) {
        add(each, ChangeKind::card, *each.trend.points[move.place - 1],
            *each.trend.points[move.place])
            .ratio = std::exp(move.size);
      }
      add_outcomes(each);
      add_presence(each);
      std::ranges::stable_sort(each.changes, {}, &Change::at);
    }
    return history;
  }

 private:
  // Of the places that fit a step, the one where most other cases have theirs.
  std::size_t place_of(const Trend& trend, const Shift& step) const {
    const auto votes = [&](std::size_t place) {
      const auto found = votes_.find(trend.points[place]->at);
      return found == votes_.end() ? 0 : found->second;
    };
    std::size_t best = step.at;
    for (std::size_t place = step.earliest; place <= step.latest; ++place) {
      if (votes(place) > votes(best)) best = place;
    }
    return best;
  }

  static double clock_of(const Trend& trend, std::size_t from, std::size_t to) {
    std::vector<double> clocks;
    for (std::size_t i = from; i < std::min(to, trend.points.size()); ++i)
      clocks.push_back(trend.points[i]->clock_mhz);
    return median(clocks);
  }

  void add_shift(CaseHistory& each, Shift shift) {
    const Trend& trend = each.trend;
    if (shift.is_step) {
      const bool echo = std::ranges::any_of(trend.moves, [&](const Trend::Move& move) {
        return move.place + kNearMove >= shift.at && move.place <= shift.at + kNearMove &&
               move.place >= shift.earliest && move.place <= shift.latest;
      });
      if (echo) return;
      shift.at = shift.last = place_of(trend, shift);
    }
    Change& change = add(each, shift.is_step ? ChangeKind::step : ChangeKind::drift,
                         *trend.points[shift.at - 1], *trend.points[shift.last]);
    change.at = trend.points[shift.at]->at;
    change.ratio = std::exp(shift.size);
    change.ci95 = {std::exp(shift.size - kErrorsIn95 * shift.error),
                   std::exp(shift.size + kErrorsIn95 * shift.error)};

    const double old_mhz = clock_of(trend, shift.at - std::min(shift.at, kClockWindow), shift.at);
    const double new_mhz = clock_of(trend, shift.last, shift.last + kClockWindow);
    if (old_mhz <= 0 || new_mhz <= 0) return;
    // Work follows the clock wholly, partly or not at all.
    const double by_clock = std::log(old_mhz / new_mhz) * (shift.size > 0 ? 1 : -1);
    if (by_clock < std::abs(shift.size) / 4) return;
    change.evidence.push_back(
        fmt::format("the GPU's clock: {:.0f} -> {:.0f} MHz", old_mhz, new_mhz));
    if (std::abs(shift.size) - by_clock <= threshold_) change.kind = ChangeKind::clock;
  }

  void add_outcomes(CaseHistory& each) {
    const Point* ran = nullptr;                       // the last that was not skipped
    std::map<std::string_view, const Point*> passed;  // the last on each model of device
    for (const Point& point : each.track->points) {
      const Case& now = *point.outcome;
      if (now.status == Status::skipped) continue;
      const Point& last = ran == nullptr ? point : *ran;
      const Case& then = *last.outcome;
      const auto cause = [](const Case& it) {
        return it.diagnoses.empty() ? Diagnosis{} : it.diagnoses[0];
      };
      if (is_failure(now.status) &&
          (ran == nullptr || now.status != then.status || cause(now).code != cause(then).code ||
           !findings_only_in(now, then).empty())) {
        Lines& evidence = add(each, ChangeKind::broken, last, point).evidence;
        evidence.insert(evidence.begin(),
                        fmt::format("{}: {}", name_of(now.status), cause(now).message));
      } else if (is_failure(then.status) && now.status == Status::ok) {
        add(each, ChangeKind::fixed, last, point);
      }
      ran = &point;
      if (now.status != Status::ok) continue;
      const Point* earlier = std::exchange(passed[device_of(point, archive_).name], &point);
      if (earlier != nullptr && !earlier->outcome->output_digest.empty() &&
          earlier->outcome->output_digest != now.output_digest) {
        add(each, ChangeKind::output_changed, *earlier, point);
      }
    }
  }

  // Whether `job` ran all along beside the case's own, as a second suite in one folder does.
  bool is_other_job(const std::string& job, const std::vector<Point>& points) const {
    const auto is_of_job = [&](std::size_t at) { return archive_.results[at].head.job == job; };
    if (std::ranges::any_of(points, is_of_job, &Point::at)) return false;
    for (std::size_t at = points.front().at; at < points.back().at; ++at) {
      if (is_of_job(at)) return true;
    }
    return false;
  }

  // A case is gone once a later result that could have had it lacks it.
  void add_presence(CaseHistory& each) {
    const std::vector<Point>& points = each.track->points;
    const auto lacks = [&](std::size_t at) {
      const Result& head = archive_.results[at].head;
      return head.complete && !head.shard && !is_other_job(head.job, points) &&
             std::ranges::count(head.not_run, part_of(each.track->id)) == 0;
    };
    const std::size_t first = points.front().at;
    if (first > 0 && lacks(first - 1)) each.changes.push_back({ChangeKind::added, first, first});
    for (std::size_t at = points.back().at + 1; at < archive_.results.size(); ++at) {
      if (lacks(at)) return each.changes.push_back({ChangeKind::gone, at, at});
    }
  }

  Change& add(CaseHistory& each, ChangeKind kind, const Point& before, const Point& after) {
    Change& change = each.changes.emplace_back(Change{kind, after.at, after.at});
    change.surroundings = surroundings(each.track->id, before, after);
    if (before.outcome != after.outcome) {
      change.evidence = evidence_between(*before.outcome, *after.outcome,
                                         pair_kernels(*before.outcome, *after.outcome));
    }
    return change;
  }

  const Lines& surroundings(const CaseId& id, const Point& before, const Point& after) {
    const auto [known, added] =
        surroundings_.try_emplace({id.plugin, before.at, before.device, after.at, after.device});
    if (!added) return known->second;
    Case was;
    was.plugin = id.plugin;
    Case is = was;
    was.device = before.device;
    is.device = after.device;
    Diff diff;
    diff.before = &archive_.results[before.at].head;
    diff.after = &archive_.results[after.at].head;
    CaseDiff& pair = diff.cases.emplace_back();
    pair.before = &was;
    pair.after = &is;
    compare_environments(diff);
    for (const Difference& it : diff.environment) {
      known->second.push_back(fmt::format("{}{}{}: {} -> {}", it.plugin,
                                          it.plugin.empty() ? "" : "'s ", it.what, it.before,
                                          it.after));
    }
    return known->second;
  }

  const Archive& archive_;
  double threshold_;
  std::map<std::size_t, double> votes_;  // for a step at each result
  std::map<std::tuple<std::string, std::size_t, int, std::size_t, int>, Lines> surroundings_;
};

}  // namespace

History history_of(const Archive& archive, double threshold) {
  return Historian(archive, threshold).write();
}

std::vector<Event> History::events() const {
  // Where a drift began is known only roughly, so one that begins in the first half of another
  // joins it.
  std::multimap<std::size_t, Event::Member> by_time;
  for (const CaseHistory& each : cases) {
    for (const Change& change : each.changes) by_time.insert({change.at, {&each, &change}});
  }
  std::vector<Event> events;
  std::map<std::pair<ChangeKind, bool>, std::size_t> latest;
  for (const auto& [at, member] : by_time) {
    const Change& change = *member.change;
    const auto [place, added] = latest.try_emplace(
        {change.kind, is_of_time(change.kind) && change.ratio > 1}, events.size());
    const Change* first = added ? nullptr : events[place->second].members[0].change;
    if (first == nullptr || at > (first->at + first->last) / 2) {
      place->second = events.size();
      events.emplace_back();
    }
    events[place->second].members.push_back(member);
  }
  return events;
}

}  // namespace harness
