#include "compare/history/continuity.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "compare/match.hpp"

namespace harness {
namespace {

const Point* point_at(const Track& track, std::size_t at) {
  const auto found = std::ranges::lower_bound(track.points, at, {}, &Point::at);
  return found != track.points.end() && found->at == at ? &*found : nullptr;
}

// A result rebuilt from the tracks, with only the ids of its cases.
struct Outline {
  Outline(const Archive& archive, std::size_t at, const std::vector<Track*>& of_plugin)
      : result(archive.results[at].head) {
    for (Track* track : of_plugin) {
      const Point* point = point_at(*track, at);
      if (point == nullptr) continue;
      Case& each = result.cases.emplace_back();
      static_cast<CaseId&>(each) = track->id;
      each.device = point->device;
      tracks.push_back(track);
    }
  }

  Track& track_of(const Case* each) const { return *tracks[each - result.cases.data()]; }

  Result result;
  std::vector<Track*> tracks;  // of each case
};

bool may_continue(const Track& earlier, const Track& later, bool other_program) {
  if (earlier.id.cache != later.id.cache || earlier.id.load != later.id.load) return false;
  if (other_program) return earlier.points.back().at < later.points.front().at;
  return std::ranges::none_of(later.points,
                              [&](const Point& point) { return point_at(earlier, point.at); });
}

// Joins the tracks that begin at the result `at` to those that they match in the result `previous`.
void join_at(const Archive& archive, std::size_t previous, std::size_t at,
             const std::vector<Track*>& of_plugin) {
  const Outline before(archive, previous, of_plugin);
  const Outline after(archive, at, of_plugin);
  Diff diff;
  diff.before = &before.result;
  diff.after = &after.result;
  match_cases(diff);
  const bool other_program = !after.result.tool.empty() && before.result.job != after.result.job;
  for (const CaseDiff& pair : diff.cases) {
    if (pair.before == nullptr || pair.after == nullptr) continue;
    Track& earlier = before.track_of(pair.before);
    Track& later = after.track_of(pair.after);
    if (earlier.points.empty() || later.points.empty() || later.points.front().at != at ||
        !may_continue(earlier, later, other_program)) {
      continue;
    }
    earlier.id = later.id;
    std::ranges::move(std::exchange(later.points, {}), std::back_inserter(earlier.points));
    std::ranges::sort(earlier.points, {}, &Point::at);
  }
}

}  // namespace

void join_tracks(Archive& archive) {
  std::map<std::string, std::vector<Track*>> by_plugin;
  std::set<std::pair<std::size_t, std::string>> beginnings;
  for (Track& track : archive.tracks) {
    by_plugin[track.id.plugin].push_back(&track);
    beginnings.emplace(track.points.front().at, track.id.plugin);
  }
  for (const auto& [at, plugin] : beginnings) {
    std::set<std::size_t, std::greater<>> previous;  // each track's last result before `at`
    for (const Track* track : by_plugin[plugin]) {
      const auto next = std::ranges::lower_bound(track->points, at, {}, &Point::at);
      if (next != track->points.begin()) previous.insert(next[-1].at);
    }
    for (const std::size_t each : previous) join_at(archive, each, at, by_plugin[plugin]);
  }
  std::erase_if(archive.tracks, [](const Track& track) { return track.points.empty(); });

  const auto head_of = [&](const Track& track) -> const Result& {
    return archive.results[track.points.back().at].head;
  };
  std::map<std::string, std::set<std::string>> programs;
  for (const Track& track : archive.tracks) {
    if (!head_of(track).tool.empty()) programs[key_of(track.id)].insert(head_of(track).job);
  }
  for (Track& track : archive.tracks) {
    if (!head_of(track).tool.empty() && programs[key_of(track.id)].size() > 1)
      track.id.plugin = head_of(track).job + ":" + track.id.plugin;
  }
}

}  // namespace harness
