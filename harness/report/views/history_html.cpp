// A history as one page: what happened, a chart for each case, and the table of all cases.
#include <fmt/format.h>

#include <algorithm>

#include "report/render/charts.hpp"
#include "report/render/page.hpp"
#include "report/views/history.hpp"

namespace harness {
namespace {

// Beyond this a page is slow to open.
constexpr std::size_t kMostCharts = 300;

// Times are as they were measured, with a colour for each card.
Timeline timeline_of(const CaseHistory& each, const Archive& archive) {
  Timeline timeline;
  for (const Dated& result : archive.results)
    timeline.dates.push_back(result.head.started.substr(0, 10));
  std::map<std::string, std::size_t> cards;
  for (std::size_t i = 0; i < each.trend.points.size(); ++i) {
    const Point& point = *each.trend.points[i];
    const Device& device = device_of(point, archive);
    timeline.dots.push_back(
        {point.at, each.trend.ns[i],
         cards.try_emplace(device.name + device.uuid, cards.size()).first->second});
  }
  for (const Change& change : each.changes)
    timeline.marks.push_back({change.at, change.last, change_text(change), tone_of(change)});
  return timeline;
}

}  // namespace

std::string history_html(const History& history) {
  const Page page("harness history");
  add_document(page.body, events_document(history));

  std::vector<const CaseHistory*> timed;
  for (const CaseHistory& each : history.cases) {
    if (!each.trend.points.empty()) timed.push_back(&each);
  }
  std::stable_partition(timed.begin(), timed.end(), [](const CaseHistory* each) {
    return std::ranges::any_of(
        each->changes, [](const Change& change) { return tone_of(change) != Tone::doubtful; });
  });
  if (timed.size() > kMostCharts) {
    add(page.body, "p",
        fmt::format("Of {} cases, {} have a chart, those that changed first. The table has all.",
                    timed.size(), kMostCharts));
    timed.resize(kMostCharts);
  }
  for (const CaseHistory* each : timed) {
    add(page.body, "h2", title_of(*each, *history.archive));
    add_timeline_chart(page.body, timeline_of(*each, *history.archive));
  }
  add_document(page.body, trends_document(history));
  return page.text();
}

}  // namespace harness
