// What changed over a series of results, and when. docs/method.md gives the rules.
#pragma once

#include "compare/history/series.hpp"

namespace harness {

// The first two are lasting changes of a case's time. The rest are other things that happened to
// it.
enum class ChangeKind {
  step,
  drift,
  newest,
  memory,
  broken,
  fixed,
  output_changed,
  card,
  clock,
  added,
  gone
};
constexpr auto names_of(ChangeKind) {
  return std::array{"step",           "drift", "newest", "memory", "broken", "fixed",
                    "output_changed", "card",  "clock",  "added",  "gone"};
}
constexpr bool is_of_time(ChangeKind kind) { return kind <= ChangeKind::drift; }

struct Change {
  ChangeKind kind = ChangeKind::step;
  std::size_t at = 0;    // the first result after it began
  std::size_t last = 0;  // the first result after it ended
  std::optional<double> ratio{};
  std::optional<Interval> ci95{};
  std::string model{};  // of device, where the case ran more often on another at the time
  std::vector<std::string> surroundings{};  // what differs in the environment
  std::vector<std::string> evidence{};      // what differs in the case
};

struct CaseHistory {
  const Track* track = nullptr;
  std::vector<Series> series;
  std::vector<Change> changes{};        // in order
  std::optional<Interval> levels_ns{};  // where its newest results fall at random on two levels
};

// It points into the archive, which must outlive it.
struct History {
  const Archive* archive = nullptr;
  std::vector<CaseHistory> cases;
};

History history_of(const Archive& archive, double threshold);

}  // namespace harness
