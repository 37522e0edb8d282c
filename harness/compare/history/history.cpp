#include "compare/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/units.hpp"
#include "compare/environment.hpp"
#include "compare/evidence.hpp"
#include "stats/centre.hpp"
#include "stats/changes.hpp"

namespace harness {
namespace {

using Lines = std::vector<std::string>;

// The clock on one side of a change is the median over so many results.
constexpr std::size_t kClockWindow = 5;
constexpr double kErrorsIn95 = 1.96;

double clock_of(const Series& series, std::size_t from, std::size_t to) {
  std::vector<double> clocks;
  for (std::size_t i = from; i < std::min(to, series.points.size()); ++i)
    clocks.push_back(series.points[i]->clock_mhz);
  return median(clocks);
}

// The results between which a shift lies: the last before it and the first after it.
std::pair<std::size_t, std::size_t> span_of(const Series& series, const Shift& shift) {
  return {series.points[shift.earliest - 1]->at,
          series.points[std::max(shift.latest, shift.last)]->at};
}

// Whether another series has more results during this one.
bool is_minority(const Series& series, const std::vector<Series>& all) {
  return std::ranges::any_of(all, [&](const Series& other) {
    return std::ranges::upper_bound(other.points, series.points.back()->at, {}, &Point::at) -
               std::ranges::lower_bound(other.points, series.points.front()->at, {}, &Point::at) >
           std::ssize(series.points);
  });
}

// Models of device that take turns each show a change of the code. It is kept only in the series
// that has the most results, which places it best, unless it is over three times as large in
// another.
void drop_repeats(const std::vector<Series>& all, std::vector<Changes>& changes) {
  for (std::size_t own = 0; own < all.size(); ++own) {
    for (std::size_t other = 0; other < all.size(); ++other) {
      if (std::pair(all[other].points.size(), other) <= std::pair(all[own].points.size(), own))
        continue;
      std::erase_if(changes[own].shifts, [&](const Shift& shift) {
        const auto span = span_of(all[own], shift);
        return std::ranges::any_of(changes[other].shifts, [&](const Shift& twin) {
          const auto [from, to] = span_of(all[other], twin);
          const double ratio = twin.size / shift.size;
          return from < span.second && to > span.first && ratio > 1.0 / 3;
        });
      });
    }
  }
}

class HistoryBuilder {
 public:
  HistoryBuilder(const Archive& archive, double threshold)
      : archive_(archive), threshold_(std::log1p(threshold)) {}

  History build() {
    History history{&archive_, {}};
    std::vector<std::vector<Changes>> changes;  // of each series of each case
    for (const Track& track : archive_.tracks) {
      history.cases.push_back({&track, series_of(track, archive_)});
      changes.push_back(changes_of(history.cases.back().series));
    }
    for (std::size_t i = 0; i < history.cases.size(); ++i) {
      CaseHistory& each = history.cases[i];
      const bool gone = add_presence(each);
      for (std::size_t k = 0; k < each.series.size(); ++k)
        add_series(each, each.series[k], changes[i][k], gone);
      add_memory(each);
      add_outcomes(each);
      std::ranges::stable_sort(each.changes, {}, &Change::at);
    }
    return history;
  }

 private:
  // Also counts a vote for the place of each step.
  std::vector<Changes> changes_of(const std::vector<Series>& all) {
    std::vector<Changes> changes;
    changes.reserve(all.size());
    for (const Series& series : all)
      changes.push_back(changes_in(series.logs, series.least_noise, threshold_));
    drop_repeats(all, changes);
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const Shift& shift : changes[i].shifts) {
        if (!shift.is_step) continue;
        votes_[all[i].points[shift.at]->at] +=
            1 / static_cast<double>(shift.latest - shift.earliest + 1);
      }
    }
    return changes;
  }

  // Of the places that fit a step, the one where most other cases have theirs.
  std::size_t place_of(const Series& series, const Shift& step) const {
    const auto votes = [&](std::size_t place) {
      const auto found = votes_.find(series.points[place]->at);
      return found == votes_.end() ? 0 : found->second;
    };
    std::size_t best = step.at;
    for (std::size_t place = step.earliest; place <= step.latest; ++place) {
      if (votes(place) > votes(best)) best = place;
    }
    return best;
  }

  void add_series(CaseHistory& each, const Series& series, const Changes& changes, bool gone) {
    if (series.previous != nullptr) {
      add(each, ChangeKind::card, *series.previous, *series.points[0]).ratio =
          std::exp(series.offset_from_previous);
    }
    for (Shift shift : changes.shifts) {
      if (shift.is_step) shift.at = shift.last = place_of(series, shift);
      add_shift(each, series, shift, shift.is_step ? ChangeKind::step : ChangeKind::drift);
    }
    if (series.points.back() != &each.track->points.back()) return;
    if (changes.newest && !gone) add_shift(each, series, *changes.newest, ChangeKind::newest);
    if (const auto& levels = changes.levels)
      each.levels_ns = {std::exp((*levels)[0]), std::exp((*levels)[1])};
  }

  void add_shift(CaseHistory& each, const Series& series, const Shift& shift, ChangeKind kind) {
    const bool at_move = std::ranges::any_of(series.moves, [&](std::size_t place) {
      return place >= shift.earliest && place <= std::max(shift.latest, shift.last);
    });
    if (at_move && std::abs(shift.size) <= threshold_ + series.card_margin) kind = ChangeKind::card;
    Change& change = add(each, kind, *series.points[shift.at - 1], *series.points[shift.last]);
    change.at = series.points[shift.at]->at;
    change.ratio = std::exp(shift.size);
    if (shift.error > 0) {
      change.ci95 = {std::exp(shift.size - kErrorsIn95 * shift.error),
                     std::exp(shift.size + kErrorsIn95 * shift.error)};
    }
    if (is_minority(series, each.series))
      change.model = device_of(*series.points[0], archive_).name;
    if (series.changes_card_often) {
      std::erase_if(change.surroundings, [](const std::string& line) {
        return line.starts_with("host: ") || line.starts_with("GPU UUID: ");
      });
    }

    const double old_mhz = clock_of(series, shift.at - std::min(shift.at, kClockWindow), shift.at);
    const double new_mhz = clock_of(series, shift.last, shift.last + kClockWindow);
    if (old_mhz <= 0 || new_mhz <= 0) return;
    // The most of the change that the clock can explain.
    const double by_clock = std::log(old_mhz / new_mhz) * (shift.size > 0 ? 1 : -1);
    if (by_clock < std::abs(shift.size) / 4) return;
    change.evidence.push_back(
        fmt::format("the GPU's clock: {:.0f} -> {:.0f} MHz", old_mhz, new_mhz));
    if (std::abs(shift.size) - by_clock <= threshold_) change.kind = ChangeKind::clock;
  }

  // The peak memory is a series like the times, for each model of device.
  void add_memory(CaseHistory& each) {
    for (const Series& series : each.series) {
      std::vector<const Point*> points;
      std::vector<double> logs;
      for (const Point* point : series.points) {
        if (point->peak_device_bytes <= 0) continue;
        points.push_back(point);
        logs.push_back(std::log(static_cast<double>(point->peak_device_bytes)));
      }
      Changes changes = changes_in(logs, 0, threshold_);
      if (changes.newest) changes.shifts.push_back(*changes.newest);
      for (const Shift& shift : changes.shifts) {
        const Point& before = *points[shift.at - 1];
        const Point& after = *points[shift.last];
        Change& change = add(each, ChangeKind::memory, before, after);
        change.at = points[shift.at]->at;
        change.ratio = std::exp(shift.size);
        change.evidence.insert(
            change.evidence.begin(),
            fmt::format("peak memory: {} -> {}",
                        bytes_text(static_cast<double>(before.peak_device_bytes)),
                        bytes_text(static_cast<double>(after.peak_device_bytes))));
      }
    }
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

  // Whether the result is of a job that would have had the case. Two suites may share a folder.
  bool would_have(const Result& head, const std::vector<Point>& points) const {
    const auto is_of_job = [&](std::size_t at) {
      return archive_.results[at].head.job == head.job;
    };
    if (std::ranges::any_of(points, is_of_job, &Point::at)) return true;
    // Another tool's job is its program. Ours is a hash of the cases, so an edit of the config
    // gives a new one, which then never runs between the old one's results.
    if (!head.tool.empty()) return false;
    return std::ranges::none_of(std::views::iota(points.front().at, points.back().at), is_of_job);
  }

  // Returns whether the case is gone.
  bool add_presence(CaseHistory& each) {
    const std::vector<Point>& points = each.track->points;
    const auto lacks = [&](std::size_t at) {
      const Result& head = archive_.results[at].head;
      return head.complete && !head.shard && would_have(head, points) &&
             !std::ranges::contains(head.not_run, part_of(each.track->id));
    };
    const std::size_t first = points.front().at;
    if (std::ranges::any_of(std::views::iota(std::size_t{0}, first), lacks))
      each.changes.push_back({ChangeKind::added, first, first});
    for (std::size_t at = points.back().at + 1; at < archive_.results.size(); ++at) {
      if (!lacks(at)) continue;
      each.changes.push_back({ChangeKind::gone, at, at});
      return true;
    }
    return false;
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

  // What differs in the environments of two results, as `diff` says it.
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
  return HistoryBuilder(archive, threshold).build();
}

}  // namespace harness
