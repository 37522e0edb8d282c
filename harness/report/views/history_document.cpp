#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/units.hpp"
#include "compare/history/events.hpp"
#include "report/views/documents.hpp"
#include "report/views/history.hpp"
#include "stats/centre.hpp"
#include "stats/changes.hpp"

namespace harness {
namespace {

constexpr std::size_t kTrendWidth = 24;
// A trend line's full height stands for at least this share, so that small noise stays flat.
constexpr double kLeastRange = 0.04;
constexpr std::size_t kEventsInSummary = 6;
constexpr std::size_t kMostEvents = 50;

std::string counted(std::size_t count, const char* thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string words_for(const Change& change) {
  const bool slower = change.ratio > 1;
  switch (change.kind) {
    case ChangeKind::step:
      return slower ? "slower" : "faster";
    case ChangeKind::drift:
      return slower ? "drifted slower" : "drifted faster";
    case ChangeKind::newest:
      return fmt::format("far {} in the newest result{}", slower ? "slower" : "faster",
                         change.at == change.last ? "" : "s");
    case ChangeKind::memory:
      return slower ? "needed more memory" : "needed less memory";
    case ChangeKind::broken:
      return "began to fail";
    case ChangeKind::output_changed:
      return "output changed";
    case ChangeKind::card:
      return "ran on another device or timer";
    case ChangeKind::clock:
      return "followed the GPU's clock";
    default:
      return std::string(name_of(change.kind));
  }
}

std::string size_text(const Change& change) {
  if (!change.ratio) return {};
  return change_text(*change.ratio) +
         (change.ci95 ? fmt::format(" ±{:.1f}%", 100 * ((*change.ci95)[1] / *change.ratio - 1))
                      : "");
}

// Each column is the median of its results, and blank where the case has no time in them.
std::string trend_line(const CaseHistory& each, std::size_t results) {
  const std::size_t width = std::min(results, kTrendWidth);
  std::vector<std::vector<double>> columns(width);
  for (const Series& series : each.series) {
    for (std::size_t i = 0; i < series.points.size(); ++i)
      columns[series.points[i]->at * width / results].push_back(series.logs[i] -
                                                                series.offset_from_first);
  }
  std::map<std::size_t, double> levels;
  double low = INFINITY;
  double high = -low;
  for (std::size_t i = 0; i < width; ++i) {
    if (columns[i].empty()) continue;
    levels[i] = median(columns[i]);
    low = std::min(low, levels[i]);
    high = std::max(high, levels[i]);
  }
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (std::size_t i = 0; i < width; ++i) {
    line += levels.contains(i)
                ? kBars.at(std::lround(7 * (levels[i] - low) / std::max(high - low, kLeastRange)))
                : "·";
  }
  return line;
}

// "2027-01-04 nightly: 2 cases slower"
std::string headline(const Event& event, const Archive& archive) {
  return fmt::format(
      "{}{}: {} {}", date_text(archive.results[event.at].head),
      event.last == event.at ? "" : " to " + date_text(archive.results[event.last].head),
      counted(event.members.size(), "case"), words_for(*event.members[0].change));
}

std::string member_text(const Event::Member& member, const Archive& archive) {
  const Change& change = *member.change;
  return fmt::format("{}{}{}{}", title_of(*member.history, archive), change.ratio ? ": " : "",
                     size_text(change), change.model.empty() ? "" : " on " + change.model);
}

void add_event(Document& document, const Event& event, const Archive& archive) {
  document.emplace_back(Heading{headline(event, archive), tone_of(*event.members[0].change)});
  document.emplace_back(Line{archive.results[event.at].file, 1, true});
  std::set<std::string> said;
  for (const Event::Member& member : event.members) {
    for (const std::string& line : member.change->surroundings) {
      if (said.insert(line).second) document.emplace_back(Line{line, 1});
    }
  }
  const std::size_t most = tone_of(*event.members[0].change) == Tone::doubtful ? 5 : 20;
  for (const Event::Member& member : event.members | std::views::take(most)) {
    document.emplace_back(Line{member_text(member, archive), 1});
    for (const std::string& line : member.change->evidence) document.emplace_back(Line{line, 2});
  }
  if (event.members.size() > most) {
    document.emplace_back(Line{
        fmt::format("and {} more, which --format json lists", event.members.size() - most), 1});
  }
}

void add_events(Document& document, std::vector<Event> events, const Archive& archive) {
  const std::size_t count = events.size();
  std::ranges::stable_sort(events, std::greater(), &Event::weight);
  if (count > 1) {
    document.emplace_back(
        Heading{count > kEventsInSummary
                    ? fmt::format("The {} that matter most, of {} changes", kEventsInSummary, count)
                    : fmt::format("{} changes, by how much they matter", count)});
    for (const Event& event : events | std::views::take(kEventsInSummary)) {
      document.emplace_back(Line{headline(event, archive), 1});
      document.emplace_back(Line{
          (event.members.size() > 1 ? "most of all " : "") + member_text(event.members[0], archive),
          2});
    }
  }
  events.resize(std::min(count, kMostEvents));
  std::ranges::stable_sort(events, {}, &Event::at);
  for (const Event& event : events) add_event(document, event, archive);
  if (count > kMostEvents) {
    document.emplace_back(
        Heading{counted(count - kMostEvents, "smaller change") + ", which --format json lists"});
  }
}

// The newest time, or else the status.
Cell last_cell(const CaseHistory& each) {
  const Point& last = each.track->points.back();
  for (const Series& series : each.series) {
    if (series.points.back() == &last) return time_text(series.ns.back());
  }
  const Status status = last.outcome->status;
  return {std::string(name_of(status)), is_failure(status) ? Tone::bad : Tone::plain};
}

}  // namespace

std::string date_text(const Result& head) {
  std::string text = head.started.empty() ? "undated" : head.started.substr(0, 10);
  if (!head.label.empty()) text += " " + head.label;
  return head.revision ? text + " " + to_text(*head.revision) : text;
}

std::string change_text(const Change& change) {
  return words_for(change) + (change.ratio ? " " : "") + size_text(change);
}

Tone tone_of(const Change& change) {
  if (change.kind <= ChangeKind::memory) return change.ratio > 1 ? Tone::bad : Tone::good;
  if (change.kind == ChangeKind::fixed) return Tone::good;
  return change.kind == ChangeKind::broken || change.kind == ChangeKind::output_changed
             ? Tone::bad
             : Tone::doubtful;
}

std::string title_of(const CaseHistory& each, const Archive& archive) {
  const CaseId& id = each.track->id;
  std::string title = to_text(id);
  if (!traits_of(id.mode).timed) title += fmt::format(" ({})", name_of(id.mode));
  const Point& last = each.track->points.back();
  if (archive.results[last.at].head.environment.devices.size() > 1)
    title += fmt::format(" on device {}", last.device);
  return title;
}

Document events_document(const History& history) {
  const Archive& archive = *history.archive;
  const std::vector<Event> events = events_of(history);
  Document document{Line{
      fmt::format("{} of {}, from {} to {}{}", counted(archive.results.size(), "result"),
                  counted(history.cases.size(), "case"), date_text(archive.results.front().head),
                  date_text(archive.results.back().head),
                  archive.reordered_by_commit ? ", in the order of their commits" : "")}};
  for (const std::string& problem : archive.problems)
    document.emplace_back(Line{"Left out: " + problem});
  add_events(document, events, archive);
  if (events.empty()) {
    const bool few = archive.results.size() < kFewestForShifts;
    document.emplace_back(
        few ? Heading{"Too few results to show a change in time; `harness diff` compares two"}
            : Heading{"Nothing changed", Tone::good});
  }
  return document;
}

Document trends_document(const History& history) {
  Table table{{"case", "trend", "first", "last", "changes", "peak memory"}, 1};
  Table levels{{"case", "lower", "upper"}, 1};
  for (const CaseHistory& each : history.cases) {
    if (const auto& ns = each.levels_ns)
      levels.rows.push_back(
          {title_of(each, *history.archive), time_text((*ns)[0]), time_text((*ns)[1])});
    double ratio = 1;
    bool changed = false;
    for (const Change& change : each.changes) {
      if (!is_of_time(change.kind) || !change.model.empty()) continue;
      ratio *= change.ratio.value();
      changed = true;
    }
    const bool timed = !each.series.empty();
    const auto bytes = static_cast<double>(each.track->points.back().peak_device_bytes);
    table.rows.push_back(
        {title_of(each, *history.archive),
         timed ? trend_line(each, history.archive->results.size()) : "",
         timed ? time_text(each.series[0].ns[0]) : "", last_cell(each),
         Cell(changed ? change_text(ratio) : "", ratio > 1 ? Tone::bad : Tone::good),
         bytes > 0 ? bytes_text(bytes) : ""});
  }
  Document document{Heading{"Each case"}, std::move(table)};
  if (!levels.rows.empty())
    document.insert(document.end(), {Heading{"Cases that fall at random on two levels"}, levels});
  return document;
}

}  // namespace harness
