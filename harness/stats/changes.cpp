// The series is cut into pieces, each level or sloping. It starts with a piece for each value, and
// joins the neighbours that lose least by it, while that loss is less than noise could explain.
#include "stats/changes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "stats/centre.hpp"

namespace harness {
namespace {

// Costs are sums of squares, in units of the noise's variance.
constexpr double kSlopeCost = 12;
constexpr double kPlausibleCost = 6;
constexpr double kSpike = 4;  // standard deviations

double cut_cost(std::size_t count) { return 6 + 3 * std::log(static_cast<double>(count)); }

struct Piece {
  double count = 0;
  double mean = 0;
  double slope = 0;  // for each value; 0 unless it earns its cost
  double cost = 0;

  double rise() const { return slope * (count - 1); }
  double first() const { return mean - rise() / 2; }
  double last() const { return mean + rise() / 2; }
  double end_variance() const { return (slope == 0 ? 1 : 4) / count; }
};

// Fits any stretch in constant time.
class Fits {
 public:
  explicit Fits(const std::vector<double>& values) : sums_(1) {
    for (const long double value : values) {
      const Sums& so_far = sums_.back();
      const auto index = static_cast<long double>(sums_.size() - 1);
      sums_.push_back(
          {so_far.plain + value, so_far.squares + value * value, so_far.moment + index * value});
    }
  }

  Piece of(std::size_t from, std::size_t to) const {
    const auto count = static_cast<double>(to - from);
    const long double sum = sums_[to].plain - sums_[from].plain;
    const long double squares = sums_[to].squares - sums_[from].squares;
    Piece piece{count, static_cast<double>(sum / count), 0,
                static_cast<double>(squares - sum * sum / count)};
    constexpr double kFewestSloping = 4;
    if (count < kFewestSloping) return piece;
    const double middle = static_cast<double>(from + to - 1) / 2;
    const auto moment = static_cast<double>(sums_[to].moment - sums_[from].moment - middle * sum);
    const double spread = count * (count * count - 1) / 12;
    if (const double gain = moment * moment / spread - kSlopeCost; gain > 0) {
      piece.slope = moment / spread;
      piece.cost -= gain;
    }
    return piece;
  }

  double cost(std::size_t from, std::size_t cut, std::size_t to) const {
    return of(from, cut).cost + of(cut, to).cost;
  }

 private:
  struct Sums {
    long double plain = 0;
    long double squares = 0;
    long double moment = 0;
  };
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

// In units of the noise, from the first value, and without spikes.
std::vector<double> standardized(const std::vector<double>& values, double noise) {
  std::vector<double> clean(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto near = values.begin() +
                      static_cast<std::ptrdiff_t>(std::clamp<std::size_t>(i, 1, values.size() - 2));
    const double usual = median({near - 1, near + 2});
    clean[i] =
        ((std::abs(values[i] - usual) > kSpike * noise ? usual : values[i]) - values[0]) / noise;
  }
  return clean;
}

Shift step_at(const Fits& fits, std::size_t from, std::size_t cut, std::size_t to) {
  const Piece before = fits.of(from, cut);
  const Piece after = fits.of(cut, to);
  Shift step{true,
             cut,
             cut,
             after.first() - before.last(),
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

}  // namespace

double noise_of(const std::vector<double>& values) {
  if (values.size() < 3) return 0;
  std::vector<double> gaps(values.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(values[i + 1] - values[i]);
  // The median gives a first scale, which says what is a step or a spike.
  constexpr double kReach = 6;
  const double reach = kReach * median(gaps);
  std::erase_if(gaps, [&](double gap) { return gap > reach; });
  for (double& gap : gaps) gap *= gap;
  return std::sqrt(mean_of(gaps).value / 2);
}

std::vector<Shift> shifts_in(std::vector<double> values, double noise, double threshold) {
  if (values.size() < kFewestForShifts) return {};
  // Nothing is gained by resolving moves far below the threshold.
  noise = std::max({noise, threshold / 50, 1e-6});
  threshold /= noise;
  values = standardized(values, noise);
  const Fits fits(values);
  Cuts cuts(values.size() + 1);
  for (std::size_t i = 0; i < cuts.size(); ++i) cuts[i] = i;
  // Cuts that are a little out of place must not be lost, nor prop each other up.
  for (const double share : {0.5, 1.0, 1.0}) {
    cuts = join(fits, cuts, share * cut_cost(values.size()));
    refine_cuts(fits, cuts);
  }

  std::vector<Shift> found;
  Drift drift(found, threshold);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (i > 0) {
      const Shift step = step_at(fits, cuts[i - 1], cuts[i], cuts[i + 1]);
      std::abs(step.size) > threshold ? found.push_back(step) : drift.add(step);
    }
    if (const Piece piece = fits.of(cuts[i], cuts[i + 1]); piece.slope != 0) {
      drift.add({false, cuts[i] + 1, cuts[i + 1] - 1, piece.rise(), std::sqrt(12 / piece.count)});
    }
  }
  drift.end();
  for (Shift& shift : found) {
    shift.size *= noise;
    shift.error *= noise;
  }
  std::ranges::stable_sort(found, {}, &Shift::at);
  return found;
}

}  // namespace harness
