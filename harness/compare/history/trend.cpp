#include "compare/history/trend.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"
#include "stats/changes.hpp"

namespace harness {
namespace {

// A card's level is taken against this many results of other cards on either side.
constexpr std::size_t kNeighbours = 5;
// Fewer results say too little of the noise between them.
constexpr std::size_t kEnoughForNoise = 10;

// The one that is shown most often.
Timer usual_timer(const std::vector<const Point*>& points) {
  std::map<Timer, int> counts;
  for (const Point* point : points) ++counts[point->times[0].timer];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

// Takes the offset of `places`, which share a card, from the nearest values that are on the scale.
void align(Trend& trend, const std::vector<std::size_t>& places, std::vector<bool>& on_scale) {
  std::vector<double> gaps;
  bool interleaved = false;
  for (const std::size_t place : places) {
    std::vector<double> near;
    for (std::size_t i = place - std::min(place, kNeighbours);
         i < std::min(place + kNeighbours + 1, on_scale.size()); ++i) {
      if (!on_scale[i]) continue;
      near.push_back(trend.logs[i]);
      interleaved = interleaved || i > place;
    }
    if (!near.empty()) gaps.push_back(trend.logs[place] - median(near));
  }
  const double offset = gaps.empty() ? 0 : median(gaps);
  if (!gaps.empty() && !interleaved)
    trend.moves.push_back({places[0], std::log(trend.ns[places[0]] / trend.ns[places[0] - 1])});
  for (const std::size_t place : places) {
    trend.logs[place] -= offset;
    on_scale[place] = true;
  }
}

}  // namespace

const Device& device_of(const Point& point, const Archive& archive) {
  return archive.results[point.at].head.environment.devices[point.device];
}

Trend trend_of(const Track& track, const Archive& archive) {
  Trend trend;
  for (const Point& point : track.points) {
    if (!point.times.empty()) trend.points.push_back(&point);
  }
  if (trend.points.empty()) return trend;
  const Timer timer = usual_timer(trend.points);
  std::map<std::tuple<std::string_view, std::string_view, Timer>, std::size_t> cards;
  std::vector<std::vector<std::size_t>> places;  // of each card, in order of first use
  std::vector<double> errors;
  for (const Point* point : trend.points) {
    const auto usual = std::ranges::find(point->times, timer, &Point::Time::timer);
    const Point::Time& time = usual == point->times.end() ? point->times[0] : *usual;
    const Device& device = device_of(*point, archive);
    const auto [card, added] =
        cards.try_emplace({device.name, device.uuid, time.timer}, places.size());
    if (added) places.emplace_back();
    places[card->second].push_back(trend.ns.size());
    trend.ns.push_back(time.ns);
    trend.logs.push_back(std::log(time.ns));
    errors.push_back(time.error);
  }
  std::vector<bool> on_scale(trend.logs.size());
  for (const std::vector<std::size_t>& own : places) align(trend, own, on_scale);

  // A card that was used once lies on the scale by construction, and would hide the noise.
  std::vector<double> by_card;
  for (const std::vector<std::size_t>& own : places) {
    if (own.size() < 2) continue;
    for (const std::size_t place : own) by_card.push_back(trend.logs[place]);
  }
  const bool enough = by_card.size() >= kEnoughForNoise;
  const double within = enough && is_foreign(timer) ? 0 : median(errors) * (enough ? 0.8 : 2);
  trend.noise = std::max(noise_of(by_card), within);
  return trend;
}

}  // namespace harness
