#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "report/views/documents.hpp"
#include "report/views/history.hpp"
#include "stats/centre.hpp"
#include "stats/changes.hpp"

namespace harness {
namespace {

constexpr std::size_t kTrendWidth = 24;
// A trend line's full height stands for at least this share, so that noise looks like noise.
constexpr double kLeastRange = 0.04;
constexpr std::size_t kMostCasesInEvent = 20;

std::string words_for(const Change& change) {
  const bool slower = change.ratio > 1;
  switch (change.kind) {
    case ChangeKind::step:
      return slower ? "slower" : "faster";
    case ChangeKind::drift:
      return slower ? "drifted slower" : "drifted faster";
    case ChangeKind::broken:
      return "began to fail";
    case ChangeKind::output_changed:
      return "output changed";
    case ChangeKind::card:
      return "moved to another card or timer";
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
std::string trend_line(const Trend& trend, std::size_t results) {
  const std::size_t width = std::min(results, kTrendWidth);
  std::vector<std::vector<double>> columns(width);
  for (std::size_t i = 0; i < trend.points.size(); ++i)
    columns[trend.points[i]->at * width / results].push_back(trend.logs[i]);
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

void add_event(Document& document, const Event& event, const Archive& archive) {
  const Change& first = *event.members[0].change;
  std::size_t last = 0;
  std::vector<std::string> surroundings;
  for (const Event::Member& member : event.members) {
    last = std::max(last, member.change->last);
    for (const std::string& line : member.change->surroundings) {
      if (std::ranges::count(surroundings, line) == 0) surroundings.push_back(line);
    }
  }
  const std::size_t count = event.members.size();
  document.emplace_back(
      Heading{fmt::format("{}{}: {} case{} {}", date_text(archive.results[first.at].head),
                          last == first.at ? "" : " to " + date_text(archive.results[last].head),
                          count, count == 1 ? "" : "s", words_for(first)),
              tone_of(first)});
  document.emplace_back(Line{archive.results[first.at].file, 1, true});
  for (const std::string& line : surroundings) document.emplace_back(Line{line, 1});
  std::vector<Event::Member> members = event.members;
  std::ranges::stable_sort(members, std::greater(), [](const Event::Member& it) {
    return std::abs(std::log(it.change->ratio.value_or(1)));
  });
  members.resize(std::min(count, kMostCasesInEvent));
  for (const auto& [history, change] : members) {
    document.emplace_back(
        Line{title_of(*history, archive) + (change->ratio ? ": " : "") + size_text(*change), 1});
    for (const std::string& line : change->evidence) document.emplace_back(Line{line, 2});
  }
  if (count > members.size()) {
    document.emplace_back(
        Line{fmt::format("and {} more, which --format json lists", count - members.size()), 1});
  }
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
  if (is_of_time(change.kind)) return change.ratio > 1 ? Tone::bad : Tone::good;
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
  const std::vector<Event> events = history.events();
  Document document{Line{fmt::format(
      "{} results of {} cases, from {} to {}", archive.results.size(), history.cases.size(),
      date_text(archive.results.front().head), date_text(archive.results.back().head))}};
  for (const std::string& problem : archive.problems)
    document.emplace_back(Line{"Left out: " + problem});
  for (const Event& event : events) add_event(document, event, archive);
  if (events.empty()) {
    const bool few = archive.results.size() < kFewestForShifts;
    document.emplace_back(
        few ? Heading{"Too few results to show a change in time; `harness diff` compares two"}
            : Heading{"Nothing changed", Tone::good});
  }
  return document;
}

Document trends_document(const History& history) {
  Table table{{"case", "trend", "first", "last", "changes"}, 1};
  for (const CaseHistory& each : history.cases) {
    const Trend& trend = each.trend;
    double ratio = 1;
    bool changed = false;
    for (const Change& change : each.changes) {
      if (!is_of_time(change.kind)) continue;
      ratio *= change.ratio.value();
      changed = true;
    }
    const Status status = each.track->points.back().outcome->status;
    const bool timed = !trend.ns.empty();
    table.rows.push_back(
        {title_of(each, *history.archive),
         timed ? trend_line(trend, history.archive->results.size()) : "",
         timed ? time_text(trend.ns.front()) : "",
         timed && status == Status::ok
             ? Cell(time_text(trend.ns.back()))
             : Cell(std::string(name_of(status)), is_failure(status) ? Tone::bad : Tone::plain),
         Cell(changed ? change_text(ratio) : "", ratio > 1 ? Tone::bad : Tone::good)});
  }
  return {Heading{"Each case"}, std::move(table)};
}

}  // namespace harness
