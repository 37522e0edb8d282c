// One case's times, as a series for each model of device.
#pragma once

#include "compare/history/archive.hpp"

namespace harness {

// The times that share a level: those of one model of device, on one timer.
struct Series {
  std::vector<const Point*> points;
  std::vector<double> ns;  // of each point, as it was measured
  // Their logarithms, and what their cards do to them. See stats/cards.hpp.
  std::vector<double> logs;
  double least_noise = 0;
  std::vector<std::size_t> moves;
  double card_margin = 0;
  bool changes_card_often = false;  // for most results, as in CI containers

  // Against the series that ran before it, at this one's first result.
  const Point* previous = nullptr;  // that series' last point by then; null for the first series
  double offset_from_previous = 0;
  double offset_from_first = 0;
};

// In order of their first results. None for a case that never had a time.
std::vector<Series> series_of(const Track& track, const Archive& archive);

const Device& device_of(const Point& point, const Archive& archive);

}  // namespace harness
