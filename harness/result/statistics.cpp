#include "result/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace harness {
namespace {

// Processes fall on levels a few percent apart, and a median would jump between them. So the runs
// are averaged, apart from those so far out that something disturbed them.
double centre_of(std::vector<double> medians) {
  constexpr double kReach = 0.05;
  const double middle = median(medians);
  std::erase_if(medians, [&](double each) { return std::abs(each - middle) > kReach * middle; });
  return medians.empty() ? middle : mean_of(medians).value;
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  // Each distinct value stands at the middle of the ranks that it fills.
  const auto rank_of = [&](double value) {
    const auto [first, last] = std::equal_range(values.begin(), values.end(), value);
    return static_cast<double>((first - values.begin()) + (last - values.begin())) / 2;
  };
  const double half = static_cast<double>(values.size()) / 2;
  const double middle = values[values.size() / 2];
  const double rank = rank_of(middle);
  if (rank == half) return middle;
  const double other = rank > half ? *(std::lower_bound(values.begin(), values.end(), middle) - 1)
                                   : *std::upper_bound(values.begin(), values.end(), middle);
  return middle + (other - middle) * (half - rank) / (rank_of(other) - rank);
}

std::vector<double> run_medians(const Runs& runs) {
  std::vector<double> medians;
  medians.reserve(runs.size());
  for (const Run& run : runs) medians.push_back(median(run));
  return medians;
}

Mean mean_of(const std::vector<double>& values) {
  Mean mean{.count = static_cast<double>(values.size())};
  mean.value = std::accumulate(values.begin(), values.end(), 0.0) / mean.count;
  if (values.size() < 2) return mean;
  for (const double value : values) mean.variance += (value - mean.value) * (value - mean.value);
  mean.variance /= mean.count * (mean.count - 1);
  return mean;
}

void summarize(Timing& timing) {
  const std::vector<double> medians = run_medians(timing.runs.at(timing.timer));
  const double centre = centre_of(medians);
  timing.median_ns = std::round(centre);
  timing.ci95_ns.reset();
  if (medians.size() < 2) return;

  const Mean mean = mean_of(medians);
  const double t = boost::math::quantile(boost::math::students_t(mean.count - 1), 0.975);
  double half = t * kMedianError * std::sqrt(mean.variance);
  if (timing.timer != Timer::wall) half = std::max(half, kTickNs / 2);
  timing.ci95_ns = {std::max(0.0, std::floor(centre - half)), std::ceil(centre + half)};
}

}  // namespace harness
