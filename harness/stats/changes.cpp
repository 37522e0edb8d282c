// Outliers are left out, and a second level is moved down onto the first. The rest is cut into
// pieces, each level or sloping: starting with a piece for each value, the neighbours that lose
// least by it are joined, while that loss is less than noise could explain.
#include "stats/changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "stats/centre.hpp"
#include "stats/levels.hpp"
#include "stats/noise.hpp"

namespace harness {
namespace {

// Costs are sums of squares, in units of the noise's variance.
constexpr double kSlopeCost = 12;
constexpr double kPlausibleCost = 6;  // the most that a step's other places may add
// A value that is farther than so many deviations from its level counts as that far.
constexpr double kMostPull = 2.5;

// A value that is no outlier, and its place in the series.
struct Kept {
  std::size_t at = 0;
  double value = 0;
};

struct Piece {
  double count = 0;
  double first = 0;  // the fit at its two ends, which are equal unless a slope is worth its cost
  double last = 0;
  double cost = 0;

  double end_variance() const { return (first == last ? 1 : 4) / count; }
};

// Fits any stretch in constant time, in units of the noise.
class Fits {
 public:
  Fits(const std::vector<Kept>& kept, double noise) : kept_(kept), sums_(1) {
    for (const auto& [at, value] : kept) {
      const long double x = at;
      const long double y = (value - kept[0].value) / noise;
      const Sums sums = sums_.back();
      sums_.push_back({sums.x + x, sums.y + y, sums.xx + x * x, sums.xy + x * y, sums.yy + y * y});
    }
  }

  Piece of(std::size_t from, std::size_t to) const {
    const Sums& a = sums_[from];
    const Sums& b = sums_[to];
    const auto count = static_cast<double>(to - from);
    const long double x = (b.x - a.x) / count;
    const long double y = (b.y - a.y) / count;
    const auto mean = static_cast<double>(y);
    const auto squares = static_cast<double>(b.yy - a.yy - count * y * y);
    const auto moment = static_cast<double>(b.xy - a.xy - count * x * y);
    constexpr double kFewestSloping = 4;
    const double slope =
        count < kFewestSloping ? 0 : moment / static_cast<double>(b.xx - a.xx - count * x * x);
    // A short stretch has more places in which to slope by chance.
    const double gain =
        slope * moment - kSlopeCost - 6 * std::log(static_cast<double>(kept_.size()) / count);
    if (gain <= 0) return {count, mean, mean, squares};
    const auto fit = [&](std::size_t i) {
      return mean + slope * static_cast<double>(kept_[i].at - x);
    };
    return {count, fit(from), fit(to - 1), squares - gain};
  }

  double cost(std::size_t from, std::size_t cut, std::size_t to) const {
    return of(from, cut).cost + of(cut, to).cost;
  }

 private:
  struct Sums {
    long double x = 0;
    long double y = 0;
    long double xx = 0;
    long double xy = 0;
    long double yy = 0;
  };
  const std::vector<Kept>& kept_;
  std::vector<Sums> sums_;
};

// Where each piece begins, and then the end.
using Cuts = std::vector<std::size_t>;

Cuts join(const Fits& fits, const Cuts& cuts, double most_loss) {
  std::map<std::size_t, double> losses;  // of removing each cut
  for (const std::size_t cut : cuts) losses.emplace_hint(losses.end(), cut, 0);
  std::set<std::pair<double, std::size_t>> cheapest;
  const auto weigh = [&](auto cut) {
    if (cut == losses.begin() || std::next(cut) == losses.end()) return;
    const std::size_t from = std::prev(cut)->first;
    const std::size_t to = std::next(cut)->first;
    cheapest.erase({cut->second, cut->first});
    cut->second = fits.of(from, to).cost - fits.cost(from, cut->first, to);
    cheapest.emplace(cut->second, cut->first);
  };
  for (auto cut = losses.begin(); cut != losses.end(); ++cut) weigh(cut);
  while (!cheapest.empty() && cheapest.begin()->first < most_loss) {
    const auto next = losses.erase(losses.find(cheapest.begin()->second));
    cheapest.erase(cheapest.begin());
    weigh(next);
    weigh(std::prev(next));
  }
  Cuts kept;
  kept.reserve(losses.size());
  for (const auto& entry : losses) kept.push_back(entry.first);
  return kept;
}

// Moves each cut to its best place between its neighbours.
void refine_cuts(const Fits& fits, Cuts& cuts) {
  for (std::size_t i = 1; i + 1 < cuts.size(); ++i) {
    double least = fits.cost(cuts[i - 1], cuts[i], cuts[i + 1]);
    for (std::size_t place = cuts[i - 1] + 1; place < cuts[i + 1]; ++place) {
      if (const double cost = fits.cost(cuts[i - 1], place, cuts[i + 1]); cost < least) {
        least = cost;
        cuts[i] = place;
      }
    }
  }
}

Shift step_at(const Fits& fits, std::size_t from, std::size_t cut, std::size_t to) {
  const Piece before = fits.of(from, cut);
  const Piece after = fits.of(cut, to);
  Shift step{true,
             cut,
             cut,
             after.first - before.last,
             std::sqrt(before.end_variance() + after.end_variance()),
             cut,
             cut};
  const auto plausible = [&](std::size_t place) {
    return place > from && place < to &&
           fits.cost(from, place, to) < before.cost + after.cost + kPlausibleCost;
  };
  while (plausible(step.earliest - 1)) --step.earliest;
  while (plausible(step.latest + 1)) ++step.latest;
  return step;
}

// Adds up slopes and small steps while they go one way.
class Drift {
 public:
  Drift(std::vector<Shift>& found, double threshold) : found_(found), threshold_(threshold) {}

  void add(const Shift& move) {
    if (move.size * sum_.size < 0 &&
        std::abs(move.size) > std::min(threshold_ / 2, std::abs(sum_.size)))
      end();
    if (sum_.size == 0) sum_.at = sum_.earliest = sum_.latest = move.at;
    sum_.last = move.last;
    sum_.size += move.size;
    sum_.error = std::hypot(sum_.error, move.error);
  }

  void end() {
    if (std::abs(sum_.size) > threshold_) found_.push_back(sum_);
    sum_ = {.is_step = false};
  }

 private:
  std::vector<Shift>& found_;
  double threshold_;
  Shift sum_{.is_step = false};
};

std::vector<Shift> shifts_among(const std::vector<Kept>& kept, double noise, double threshold) {
  if (kept.size() < kFewestForShifts) return {};
  threshold /= noise;
  const Fits fits(kept, noise);
  Cuts cuts(kept.size() + 1);
  for (std::size_t i = 0; i < cuts.size(); ++i) cuts[i] = i;
  // The first round keeps weaker cuts too, since they may become strong once they are moved.
  for (const double share : {0.5, 1.0, 1.0}) {
    cuts = join(fits, cuts, share * cost_of_change(kept.size()));
    refine_cuts(fits, cuts);
  }

  std::vector<Shift> found;
  Drift drift(found, threshold);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (i > 0) {
      const Shift step = step_at(fits, cuts[i - 1], cuts[i], cuts[i + 1]);
      std::abs(step.size) > threshold ? found.push_back(step) : drift.add(step);
    }
    if (const Piece piece = fits.of(cuts[i], cuts[i + 1]); piece.first != piece.last) {
      drift.add({false, cuts[i] + 1, cuts[i + 1] - 1, piece.last - piece.first,
                 std::sqrt(12 / piece.count)});
    }
  }
  drift.end();
  for (Shift& shift : found) {
    shift = {shift.is_step,        kept[shift.at].at,   kept[shift.last].at,
             shift.size * noise,   shift.error * noise, kept[shift.earliest - 1].at + 1,
             kept[shift.latest].at};
  }
  return found;
}

// Adds the shifts in how often the values fall on the second level. `heights` has 0 or that level's
// height for each value. One that may be at the place of a step is part of that step.
void add_shifts_between_levels(std::vector<Shift>& shifts, const std::vector<Kept>& heights,
                               double height, double threshold) {
  // Values of two sizes vary most when they are equally common, and then by half their difference.
  for (const Shift& more : shifts_among(heights, height / 2, threshold)) {
    const auto step = std::ranges::find_if(shifts, [&](const Shift& each) {
      return each.is_step && each.earliest <= std::max(more.latest, more.last) &&
             each.latest >= more.earliest;
    });
    if (step == shifts.end()) {
      shifts.push_back(more);
    } else {
      step->size += more.size;
      step->error = std::hypot(step->error, more.error);
    }
  }
  std::erase_if(shifts, [&](const Shift& each) { return std::abs(each.size) <= threshold; });
}

// The outliers at the end, if the last is farther out than all but one in twenty earlier values.
std::optional<Shift> newest_apart(const std::vector<Placement>& placements, double threshold) {
  const double size = placements.back().distance;
  std::size_t at = placements.size();
  while (at > 0 && placements[at - 1].is_outlier && placements[at - 1].distance / size > 0.5) --at;
  const auto as_far = static_cast<std::size_t>(
      std::count_if(placements.begin(), placements.begin() + static_cast<std::ptrdiff_t>(at),
                    [&](const Placement& each) { return each.distance / size > 0.75; }));
  if (at == placements.size() || at == 0 || std::abs(size) <= threshold || 20 * as_far > at)
    return std::nullopt;
  return Shift{.at = at, .last = placements.size() - 1, .size = size, .earliest = at, .latest = at};
}

// Among the newest values, from `since` on.
std::optional<std::array<double, 2>> levels_since(std::size_t since,
                                                  const std::vector<double>& values,
                                                  const std::vector<Placement>& placements,
                                                  double threshold) {
  constexpr std::size_t kFewest = 10;
  constexpr std::size_t kMost = 60;
  std::vector<double> recent;
  for (std::size_t i = values.size(); i > since && recent.size() < kMost; --i) {
    if (!placements[i - 1].is_outlier) recent.push_back(values[i - 1]);
  }
  if (recent.size() < kFewest) return std::nullopt;
  auto levels = two_levels_of(recent, threshold);
  if (!levels) {  // a few slow results may blur the upper level
    std::ranges::sort(recent);
    recent.resize(recent.size() - recent.size() / 10);
    levels = two_levels_of(recent, threshold);
  }
  if (!levels) return std::nullopt;
  return std::array{median((*levels)[0]), median((*levels)[1])};
}

}  // namespace

Changes changes_in(const std::vector<double>& values, double least_noise, double threshold) {
  if (values.size() < kFewestForShifts) return {};
  // Nothing is gained by resolving moves far below the threshold.
  const auto [noise, placements] = fit_noise(values, std::max({least_noise, threshold / 50, 1e-6}));
  const double reach = kMostPull * noise.deviation;
  std::vector<Kept> on_first_level;
  std::vector<Kept> heights;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& [on_second_level, is_outlier, distance] = placements[i];
    if (is_outlier) continue;
    heights.push_back({i, on_second_level ? noise.second_level : 0});
    on_first_level.push_back(
        {i, values[i] - heights.back().value - distance + std::clamp(distance, -reach, reach)});
  }

  Changes changes{shifts_among(on_first_level, noise.deviation, threshold),
                  newest_apart(placements, threshold), std::nullopt};
  if (noise.second_level > 0)
    add_shifts_between_levels(changes.shifts, heights, noise.second_level, threshold);
  std::ranges::stable_sort(changes.shifts, {}, &Shift::at);
  changes.levels = levels_since(changes.shifts.empty() ? 0 : changes.shifts.back().last, values,
                                placements, threshold);
  return changes;
}

}  // namespace harness
