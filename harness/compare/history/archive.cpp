#include "compare/history/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/threads.hpp"
#include "compare/history/continuity.hpp"
#include "result/files/any.hpp"
#include "result/foreign_timers.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

// Each reading thread holds a whole result in memory.
constexpr int kMostReaders = 8;

Point::Time time_on(const Timing& timing, Timer timer) {
  const Estimate estimate = estimate_of(timing, timer);
  const double ns = std::clamp(estimate.ns, kLeastNs, 1e30);
  const double error = estimate.kept.size() == 1 ? assumed_noise(timer, ns)
                                                 : std::sqrt(mean_of(estimate.kept).variance) / ns;
  return {timer, static_cast<float>(ns), static_cast<float>(std::min(1.0, error))};
}

Point point_of(const Case& each) {
  Point point;
  point.device = each.device;
  point.peak_device_bytes = each.peak_device_bytes;
  if (!each.timing) return point;
  const Timing& timing = *each.timing;
  point.times.reserve(timing.runs.size());
  point.times.push_back(time_on(timing, timing.timer));
  for (const auto& entry : timing.runs) {
    if (entry.first != timing.timer) point.times.push_back(time_on(timing, entry.first));
  }
  if (!timing.sm_clock_mhz.empty()) {
    point.clock_mhz =
        static_cast<float>(median({timing.sm_clock_mhz.begin(), timing.sm_clock_mhz.end()}));
  }
  return point;
}

// Equal for outcomes between which a history would show no difference.
std::uint64_t signature_of(const Case& each) {
  std::string text =
      fmt::format("{} {} {}", name_of(each.status), each.output_digest,
                  is_failure(each.status) && !each.diagnoses.empty() ? each.diagnoses[0].code : "");
  for (const Kernel& it : each.kernels) {
    text += fmt::format("\n{} {} {} {} {} {} {} {}", it.name, it.code_hash, it.registers,
                        it.local_bytes, it.shared_bytes, it.calls, volume_of(it.grid),
                        volume_of(it.block));
  }
  for (const Finding& it : each.findings) text += fmt::format("\n{} {}", it.kind, place_of(it));
  return hash_bits(text);
}

// Takes from the case all that its signature covers. Times are left out.
std::shared_ptr<const Case> outcome_of(Case& each) {
  auto outcome = std::make_shared<Case>();
  outcome->status = each.status;
  outcome->output_digest = each.output_digest;
  outcome->findings = std::move(each.findings);
  if (is_failure(each.status)) outcome->diagnoses = std::move(each.diagnoses);
  outcome->kernels = std::move(each.kernels);
  for (Kernel& kernel : outcome->kernels) {
    kernel.total_ns = kernel.min_ns = kernel.max_ns = 0;
    kernel.run_ns = {};
  }
  return outcome;
}

class Collector {
 public:
  explicit Collector(const std::vector<std::string>& files)
      : files_(files), heads_(files.size()), problems_(files.size()) {}

  // May be called from several threads at once.
  void take(std::size_t file) {
    try {
      read(file);
    } catch (const JobError& error) {
      problems_[file] = error.what();
    }
  }

  Archive finish(const CommitDates& commit_dates) {
    Archive archive;
    std::vector<std::size_t> order;
    for (std::size_t file = 0; file < files_.size(); ++file) {
      problems_[file].empty() ? order.push_back(file) : archive.problems.push_back(problems_[file]);
    }
    std::ranges::stable_sort(
        order, {}, [&](std::size_t file) -> const std::string& { return heads_[file].started; });
    archive.reordered_by_commit = sort_by_commit(order, commit_dates);
    std::vector<std::size_t> places(files_.size());
    for (const std::size_t file : order) {
      places[file] = archive.results.size();
      archive.results.push_back({files_[file], std::move(heads_[file])});
    }
    std::map<std::pair<std::size_t, std::size_t>, Track*> by_appearance;
    for (auto& [key, growing] : tracks_) {
      std::vector<Point>& points = growing.track.points;
      const std::size_t first = static_cast<std::size_t>(
          std::ranges::min_element(points, {},
                                   [&](const Point& point) { return places[point.at]; }) -
          points.begin());
      by_appearance[{places[points[first].at], growing.rows[first]}] = &growing.track;
      for (Point& point : points) point.at = places[point.at];
      std::ranges::sort(points, {}, &Point::at);
    }
    for (const auto& entry : by_appearance) archive.tracks.push_back(std::move(*entry.second));
    return archive;
  }

 private:
  struct Growing {
    Track track;                      // until `finish`, its points' `at` indexes the files
    std::vector<std::uint32_t> rows;  // of each point in its file
    std::unordered_map<std::uint64_t, std::shared_ptr<const Case>> outcomes;
  };

  // The files whose commit has a known date trade places among themselves. Returns whether any did.
  bool sort_by_commit(std::vector<std::size_t>& order, const CommitDates& commit_dates) const {
    std::map<std::string, std::string> dates;
    for (const Result& head : heads_) {
      if (head.revision && !head.revision->committed.empty())
        dates.try_emplace(head.revision->commit, head.revision->committed);
    }
    std::multimap<std::string, std::size_t> by_date;
    std::vector<std::size_t*> slots;
    for (std::size_t& file : order) {
      const std::optional<Revision>& revision = heads_[file].revision;
      if (!revision) continue;
      const auto [date, added] = dates.try_emplace(revision->commit);
      if (added) date->second = commit_dates(files_[file], revision->commit);
      if (date->second.empty()) continue;
      by_date.emplace(date->second, file);
      slots.push_back(&file);
    }
    const std::vector<std::size_t> before = order;
    auto slot = slots.begin();
    for (const auto& entry : by_date) **slot++ = entry.second;
    return order != before;
  }

  void read(std::size_t file) {
    Result& result = heads_[file] = read_any(files_[file]);
    std::vector<Case> cases = std::exchange(result.cases, {});
    std::unordered_map<std::string, int> seen;  // the same case on several devices
    for (std::uint32_t row = 0; row < cases.size(); ++row) {
      Case& each = cases[row];
      Point point = point_of(each);
      point.at = file;
      const std::uint64_t signature = signature_of(each);
      // Other tools' programs may each have a benchmark of one name.
      const std::string key =
          key_of(each, seen[key_of(each)]++) + (result.tool.empty() ? "" : result.job);

      const std::lock_guard lock(mutex_);
      Growing& growing = tracks_[key];
      if (growing.rows.empty()) growing.track.id = each;
      std::shared_ptr<const Case>& outcome = growing.outcomes[signature];
      if (!outcome) outcome = outcome_of(each);
      point.outcome = outcome;
      growing.track.points.push_back(std::move(point));
      growing.rows.push_back(row);
    }
  }

  const std::vector<std::string>& files_;
  std::vector<Result> heads_;
  std::vector<std::string> problems_;
  std::mutex mutex_;
  std::unordered_map<std::string, Growing> tracks_;
};

}  // namespace

Archive read_archive(const std::vector<std::string>& files, const CommitDates& commit_dates) {
  Collector collector(files);
  for_each_index(files.size(), std::min(usable_cores(), kMostReaders),
                 [&](std::size_t file) { collector.take(file); });
  Archive archive = collector.finish(commit_dates);
  join_tracks(archive);
  return archive;
}

}  // namespace harness
