#include "compare/history/events.hpp"

#include <algorithm>
#include <cmath>

namespace harness {
namespace {

// Whether the case's later changes took back half of this one or more.
bool was_undone(const CaseHistory& each, const Change& change) {
  if (change.kind == ChangeKind::broken)
    return !is_failure(each.track->points.back().outcome->status);
  const double size = std::log(change.ratio.value_or(1));
  double since = 0;
  for (const Change& later : each.changes) {
    const bool alike = is_of_time(change.kind) ? is_of_time(later.kind) : later.kind == change.kind;
    if (alike && later.model == change.model && later.at > change.at)
      since += std::log(later.ratio.value_or(1));
    if (since * size < -size * size / 2) return true;
  }
  return false;
}

// A slowdown that lasts weighs the logarithm of its ratio. Other changes are set against that.
double weight_of(const CaseHistory& each, const Change& change) {
  const double size = std::log(change.ratio.value_or(1));
  const double share = (was_undone(each, change) ? 0.1 : 1) * (change.model.empty() ? 1 : 0.25);
  switch (change.kind) {
    case ChangeKind::step:
    case ChangeKind::drift:
    case ChangeKind::newest:
    case ChangeKind::memory:
      return share * (size > 0 ? size : -size / 2);
    case ChangeKind::broken:
      return share * share * 10;
    case ChangeKind::output_changed:
      return 0.2;
    case ChangeKind::fixed:
    case ChangeKind::gone:
      return 0.01;
    default:
      return 0.001 * (1 + std::abs(size));
  }
}

}  // namespace

std::vector<Event> events_of(const History& history) {
  std::multimap<std::size_t, Event::Member> by_time;
  for (const CaseHistory& each : history.cases) {
    for (const Change& change : each.changes)
      by_time.insert({change.at, {&each, &change, weight_of(each, change)}});
  }
  std::vector<Event> events;
  std::map<std::pair<ChangeKind, bool>, std::size_t> latest;
  for (const auto& [at, member] : by_time) {
    const Change& change = *member.change;
    const bool grew = change.kind != ChangeKind::card && change.ratio > 1;
    const auto [place, added] = latest.try_emplace({change.kind, grew}, events.size());
    // Where a drift began is known only roughly, so one that begins in the first half of another
    // joins it.
    const Change* first = added ? nullptr : events[place->second].members[0].change;
    if (first == nullptr || at > (first->at + first->last) / 2) {
      place->second = events.size();
      events.push_back({{}, at});
    }
    Event& event = events[place->second];
    event.members.push_back(member);
    event.last = std::max(event.last, change.last);
    event.weight = std::hypot(event.weight, member.weight);
  }
  for (Event& event : events)
    std::ranges::stable_sort(event.members, std::greater(), &Event::Member::weight);
  return events;
}

}  // namespace harness
