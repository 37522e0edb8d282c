// What changed over a series of results, and when. docs/history.md gives the rules.
#pragma once

#include "compare/history/trend.hpp"

namespace harness {

// The first two are changes of a case's time. The rest are other things that happened to it.
enum class ChangeKind { step, drift, broken, fixed, output_changed, card, clock, added, gone };
constexpr auto names_of(ChangeKind) {
  return std::array{"step", "drift", "broken", "fixed", "output_changed",
                    "card", "clock", "added",  "gone"};
}
constexpr bool is_of_time(ChangeKind kind) { return kind <= ChangeKind::drift; }

struct Change {
  ChangeKind kind = ChangeKind::step;
  std::size_t at = 0;    // the first result after it began
  std::size_t last = 0;  // the first result after it ended
  std::optional<double> ratio{};
  std::optional<Interval> ci95{};
  std::vector<std::string> surroundings{};  // what differs in the environment
  std::vector<std::string> evidence{};      // what differs in the case
};

struct CaseHistory {
  const Track* track = nullptr;
  Trend trend;
  std::vector<Change> changes;  // in order
};

// The changes of one kind and direction that several cases share.
struct Event {
  struct Member {
    const CaseHistory* history;
    const Change* change;
  };
  std::vector<Member> members;
};

// It points into the archive, which must outlive it.
struct History {
  const Archive* archive = nullptr;
  std::vector<CaseHistory> cases;

  std::vector<Event> events() const;  // in order
};

History history_of(const Archive& archive, double threshold);

}  // namespace harness
