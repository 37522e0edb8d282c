// A history's changes, grouped over its cases and weighed.
#pragma once

#include "compare/history/history.hpp"

namespace harness {

// The changes of one kind and direction that several cases have at one place.
struct Event {
  struct Member {
    const CaseHistory* history;
    const Change* change;
    double weight;
  };
  std::vector<Member> members;  // the heaviest first
  std::size_t at = 0;           // the first result after it began
  std::size_t last = 0;         // the first result after it ended
  double weight = 0;            // how much it matters, for ranking only
};

// In order. They point into the history.
std::vector<Event> events_of(const History& history);

}  // namespace harness
