// One case's times on one scale, though its results come from several cards or timers.
#pragma once

#include "compare/history/archive.hpp"

namespace harness {

struct Trend {
  std::vector<const Point*> points;  // those with a time
  std::vector<double> ns;            // of each, as it was measured
  std::vector<double> logs;          // the same, less what its card and timer add
  double noise = 0;                  // of one of `logs`

  // A place where the results moved on to another card or timer for good, so that a change there
  // cannot be told from what that did.
  struct Move {
    std::size_t place = 0;
    double size = 0;
  };
  std::vector<Move> moves;
};

Trend trend_of(const Track& track, const Archive& archive);

const Device& device_of(const Point& point, const Archive& archive);

}  // namespace harness
