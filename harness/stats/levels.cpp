#include "stats/levels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "stats/tick.hpp"

namespace harness {

// Otsu's method: the cut that leaves the least of the variance within the groups.
std::optional<std::array<std::vector<double>, 2>> two_levels_of(std::vector<double> values,
                                                                double least_gap) {
  if (values.size() < 4) return std::nullopt;
  std::ranges::sort(values);
  const Mean all = mean_of(values);
  auto cut = values.begin();
  double most_explained = 0;
  double sum = 0;
  for (auto next = values.begin() + 1; next != values.end(); ++next) {
    sum += next[-1] - all.value;
    const auto below = static_cast<double>(next - values.begin());
    const double explained = sum * sum * all.count / (below * (all.count - below));
    if (explained <= most_explained) continue;
    most_explained = explained;
    cut = next;
  }
  // A cut through normal noise leaves 36% of the variance, but often less among few values.
  const double most_left = 0.2 * (all.count - 3) / (all.count + 12);
  std::array<std::vector<double>, 2> groups{{{values.begin(), cut}, {cut, values.end()}}};
  if (groups[0].size() < 2 || groups[1].size() < 2 ||
      most_explained < (1 - most_left) * all.variance * all.count * (all.count - 1) ||
      median(groups[1]) - median(groups[0]) <= least_gap) {
    return std::nullopt;
  }
  return groups;
}

std::string two_levels_text(const Timing& timing, Timer timer) {
  constexpr double kLeastGap = 0.02;  // as a share of the time
  const Estimate estimate = estimate_of(timing, timer);
  const double tick_ns = timing.tick_ns.contains(timer) ? timing.tick_ns.at(timer) : 0;
  const auto levels =
      two_levels_of(estimate.kept, std::max(kLeastGap * estimate.ns, kFewTicks * tick_ns));
  if (!levels) return {};
  const auto& [lower, upper] = *levels;
  return fmt::format("two levels: {} runs took {} and {} took {}", lower.size(),
                     time_text(median(lower)), upper.size(), time_text(median(upper)));
}

}  // namespace harness
