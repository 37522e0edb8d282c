#include "stats/noise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/centre.hpp"

namespace harness {
namespace {

// A value farther than this many deviations from its level is an outlier.
constexpr double kOutlierDeviations = 4;
// A gap between neighbours is noise if it is under this many times the median gap.
constexpr double kWidestNoise = 6;

// The number of sorted gaps that are noise, judging by the one at `typical`.
std::size_t noise_gaps(const std::vector<double>& gaps, std::size_t typical, double least) {
  const double widest = kWidestNoise * std::max(gaps[typical], least);
  return static_cast<std::size_t>(std::ranges::upper_bound(gaps, widest) - gaps.begin());
}

double deviation_by(const std::vector<double>& gaps, std::size_t count, double least) {
  const double squares = std::inner_product(
      gaps.begin(), gaps.begin() + static_cast<std::ptrdiff_t>(count), gaps.begin(), 0.0);
  return std::max(least, std::sqrt(squares / 2 / static_cast<double>(count)));
}

// A series has two levels if many of its sorted gaps are about one size, far above the noise.
// Those may be most of the gaps, so the search for the noise starts among the smallest.
Noise with_two_levels(const std::vector<double>& gaps, double least) {
  constexpr std::ptrdiff_t kFewestMoves = 5;
  std::size_t small = noise_gaps(gaps, gaps.size() / 6, least);
  for (std::size_t known = 0; small > known;) {
    known = small;
    small = noise_gaps(gaps, (known - 1) / 2, least);
  }
  if (small == gaps.size()) return {};
  const double height = gaps[std::midpoint(small, gaps.size())];
  const double deviation = deviation_by(gaps, small, least);
  const std::ptrdiff_t moves = std::ranges::count_if(gaps, [&](double gap) {
    return std::abs(gap - height) < std::min(height / 3, kWidestNoise * deviation);
  });
  const std::ptrdiff_t many = std::min(std::ssize(gaps) / 4, 10 + std::ssize(gaps) / 8);
  // A few gaps may be small by chance.
  const double least_height = (4 + 60 / static_cast<double>(small)) * deviation;
  if (moves < std::max(kFewestMoves, many) || height < least_height) return {};
  return {deviation, height};
}

// What it costs a level that a value lies some distance from it: twice the logarithm of the odds
// against straying so far. The odds come from the series' lone values, which lie to one side of
// both their neighbours. If values stray at random with the chance p, a share of p(1 - p) are lone.
class StrayCost {
 public:
  StrayCost(const std::vector<double>& values, double deviation) : deviation_(deviation) {
    for (std::size_t i = 1; i + 1 < values.size(); ++i) {
      const double before = values[i] - values[i - 1];
      const double after = values[i] - values[i + 1];
      if (before * after > 0) distances_.push_back(std::min(std::abs(before), std::abs(after)));
    }
    std::ranges::sort(distances_);
    // Less than a change of level, so that one value is never a level.
    const double most = 0.9 * cost_of_change(values.size());
    for (std::size_t farther = distances_.size(); farther > 0; --farther) {
      const double share = static_cast<double>(farther) / static_cast<double>(values.size());
      const double chance = (1 - std::sqrt(std::max(0.0, 1 - 4 * share))) / 2;
      costs_.push_back(std::min(most, 2 * std::log(1 / chance - 1)));
    }
    costs_.push_back(most);
  }

  double operator()(double distance) const {
    const double deviations = distance / deviation_;
    // A lone value's distance is from its nearer neighbour, and so less than from its level.
    const auto rank = std::ranges::lower_bound(distances_, 0.7 * std::abs(distance));
    return std::clamp(costs_[rank - distances_.begin()], least(deviations),
                      deviations * deviations);
  }

  // The cost where straying is common.
  static double least(double deviations) { return std::min(deviations * deviations / 6, 1.5); }

 private:
  double deviation_;
  std::vector<double> distances_;
  std::vector<double> costs_;  // by the number of lone values that are nearer
};

Placement placed(double value, double level, const Noise& noise) {
  const bool second = noise.second_level > 0 && value - level > noise.second_level / 2;
  const double distance = value - level - (second ? noise.second_level : 0);
  return {second, std::abs(distance) > kOutlierDeviations * noise.deviation, distance};
}

// The levels worth trying, a deviation or more apart.
std::vector<double> candidate_levels(const std::vector<double>& values, const Noise& noise) {
  std::vector<double> levels;
  for (const double value : values) {
    for (const double level : {value, value - noise.second_level})
      levels.push_back(std::round(level / noise.deviation) * noise.deviation);
  }
  std::ranges::sort(levels, std::greater());
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  return levels;
}

// Finds the sequence of levels with the least cost, by Viterbi's algorithm.
std::vector<Placement> cheapest_placements(const std::vector<double>& values, const Noise& noise,
                                           const auto& cost_of) {
  const double change = cost_of_change(values.size());
  struct Path {
    double level = 0;
    double cost = 0;
    std::size_t since = 0;  // the first value on this level
  };
  std::vector<Path> paths;
  for (const double level : candidate_levels(values, noise)) paths.push_back({level});
  std::vector<Path> best;  // that ends at each value
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double by_change = (i == 0 ? 0 : best.back().cost) + change;
    for (Path& path : paths) {
      if (path.cost > by_change) path = {path.level, by_change, i};
      path.cost += cost_of(placed(values[i], path.level, noise).distance);
    }
    best.push_back(std::ranges::min(paths, {}, &Path::cost));
  }

  std::vector<Placement> placements(values.size());
  for (std::size_t end = values.size(); end > 0; end = best[end - 1].since) {
    for (std::size_t i = best[end - 1].since; i < end; ++i)
      placements[i] = placed(values[i], best[end - 1].level, noise);
  }
  return placements;
}

std::vector<Placement> placements_with(const std::vector<double>& values, const Noise& noise) {
  // A move between two levels is no straying. A first fit, with few changes, takes those moves out.
  std::vector<double> strays = values;
  if (noise.second_level > 0) {
    const auto cost_of = [&](double distance) {
      return StrayCost::least(distance / noise.deviation);
    };
    std::ranges::transform(cheapest_placements(values, noise, cost_of), strays.begin(),
                           &Placement::distance);
  }
  return cheapest_placements(values, noise, StrayCost(strays, noise.deviation));
}

// Of the values that are no outliers, by their differences from their neighbours.
double deviation_without_outliers(std::vector<Placement> placements) {
  std::erase_if(placements, [](const Placement& each) { return each.is_outlier; });
  double squares = 0;
  for (std::size_t i = 1; i < placements.size(); ++i)
    squares += std::pow(placements[i].distance - placements[i - 1].distance, 2);
  return std::sqrt(squares / 2 / std::max(1.0, static_cast<double>(placements.size()) - 1));
}

}  // namespace

double cost_of_change(std::size_t count) { return 6 + 3 * std::log(static_cast<double>(count)); }

NoiseFit fit_noise(const std::vector<double>& values, double least) {
  std::vector<double> gaps(values.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = std::abs(values[i + 1] - values[i]);
  std::ranges::sort(gaps);
  Noise noise = with_two_levels(gaps, least);
  if (noise.second_level == 0)
    noise.deviation = deviation_by(gaps, noise_gaps(gaps, (gaps.size() - 1) / 2, least), least);
  std::vector<Placement> placements = placements_with(values, noise);
  // If over a quarter of the values seem to be outliers, they are the series' ordinary noise.
  const auto outliers = std::ranges::count(placements, true, &Placement::is_outlier);
  if (outliers > std::max<std::ptrdiff_t>(5, std::ssize(values) / 4)) {
    noise = {deviation_by(gaps, gaps.size(), least)};
    placements = placements_with(values, noise);
  }
  noise.deviation = std::max(noise.deviation, deviation_without_outliers(placements));
  // A second level fits some of the noise too, most of all in a short series.
  if (noise.second_level > 0) noise.deviation *= 1.25 + 10 / static_cast<double>(values.size());
  return {noise, std::move(placements)};
}

}  // namespace harness
