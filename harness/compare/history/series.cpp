#include "compare/history/series.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "result/foreign_timers.hpp"
#include "stats/cards.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

// Fewer results say too little of the noise between them.
constexpr std::size_t kEnoughForNoise = 10;

const Point::Time* time_in(const Point& point, Timer timer) {
  const auto found = std::ranges::find(point.times, timer, &Point::Time::timer);
  return found == point.times.end() ? nullptr : &*found;
}

// Of the timers that the results show, the one that most of them have. Among equals it is the most
// inclusive that the newest result shows, or a tenth of them all.
Timer shared_timer(const std::vector<const Point*>& points) {
  std::map<Timer, std::size_t> shown;
  for (const Point* point : points) {
    const Timer timer = point->times[0].timer;
    shown[timer == Timer::blend ? Timer::wall : timer] +=
        point == points.back() ? points.size() : 1;
  }
  return std::ranges::max_element(
             shown, {},
             [&](const auto& entry) {
               const auto has_it = [&](const Point* point) { return time_in(*point, entry.first); };
               return std::tuple(std::ranges::count_if(points, has_it),
                                 10 * entry.second >= points.size(), entry.first);
             })
      ->first;
}

// The number of each point's card, or of its host where it ran on the CPU.
std::vector<std::size_t> cards_of(const Series& series, const Archive& archive) {
  std::map<std::string_view, std::size_t> numbers;
  std::vector<std::size_t> cards;
  for (const Point* point : series.points) {
    const Device& device = device_of(*point, archive);
    const std::string& name =
        device.kind == DeviceKind::gpu
            ? device.uuid
            : machine_of(archive.results[point->at].head.environment, device).host.name;
    cards.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  }
  return cards;
}

void place_after_previous(Series& series, std::span<const Series> earlier) {
  constexpr std::ptrdiff_t kWindow = 3;
  for (const Series& other : earlier) {
    const std::ptrdiff_t count =
        std::ranges::lower_bound(other.points, series.points[0]->at, {}, &Point::at) -
        other.points.begin();
    const Point* last = other.points[count - 1];
    if (series.previous != nullptr && series.previous->at > last->at) continue;
    const auto end = other.logs.begin() + count;
    const auto start = series.logs.begin();
    series.previous = last;
    series.offset_from_previous =
        median({start, start + std::min(kWindow, std::ssize(series.logs))}) -
        median({end - std::min(kWindow, count), end});
    series.offset_from_first = other.offset_from_first + series.offset_from_previous;
  }
}

}  // namespace

const Device& device_of(const Point& point, const Archive& archive) {
  return archive.results[point.at].head.environment.devices[point.device];
}

std::vector<Series> series_of(const Track& track, const Archive& archive) {
  std::vector<const Point*> points;
  for (const Point& point : track.points) {
    if (!point.times.empty()) points.push_back(&point);
  }
  if (points.empty()) return {};
  const Timer timer = shared_timer(points);
  std::vector<Series> all;
  std::vector<std::vector<double>> errors;
  std::map<std::tuple<std::string_view, int, Timer>, std::size_t> places;
  for (const Point* point : points) {
    const Point::Time* shared = time_in(*point, timer);
    const Point::Time& time = shared == nullptr ? point->times[0] : *shared;
    const Device& device = device_of(*point, archive);
    const std::size_t place =
        places.try_emplace({device.name, device.processors, time.timer}, all.size()).first->second;
    all.resize(places.size());
    errors.resize(places.size());
    all[place].points.push_back(point);
    all[place].ns.push_back(time.ns);
    all[place].logs.push_back(std::log(time.ns));
    errors[place].push_back(time.error);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    // Results vary at least as much as their own runs say. Another tool's error is only assumed.
    const bool enough = errors[i].size() >= kEnoughForNoise;
    const double by_runs = enough && is_foreign(timer) ? 0 : median(errors[i]) * (enough ? 0.8 : 2);
    const std::vector<std::size_t> cards = cards_of(all[i], archive);
    CardEffects effects = card_effects(all[i].logs, cards);
    all[i].logs = std::move(effects.values);
    all[i].least_noise = std::max(by_runs, effects.least_noise);
    all[i].moves = std::move(effects.moves);
    all[i].card_margin = effects.margin;
    all[i].changes_card_often = 2 * std::ranges::max(cards) >= cards.size();
    place_after_previous(all[i], {all.data(), i});
  }
  return all;
}

}  // namespace harness
