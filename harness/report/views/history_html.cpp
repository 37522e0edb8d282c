// A history as one page: what happened, a chart for each case, and the table of all cases.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/render/charts.hpp"
#include "report/render/page.hpp"
#include "report/views/history.hpp"

namespace harness {
namespace {

// Beyond this a page is slow to open.
constexpr std::size_t kMostCharts = 300;
// Only a chart's largest changes get a label, since more would overlap.
constexpr std::size_t kMostLabels = 4;

// Times are as they were measured, with a colour for each model of device.
Timeline timeline_of(const CaseHistory& each, const Archive& archive) {
  Timeline timeline;
  for (const Dated& result : archive.results)
    timeline.dates.push_back(result.head.started.substr(0, 10));
  for (std::size_t colour = 0; colour < each.series.size(); ++colour) {
    const Series& series = each.series[colour];
    for (std::size_t i = 0; i < series.points.size(); ++i)
      timeline.dots.push_back({series.points[i]->at, series.ns[i], colour});
  }
  std::vector<Change> changes = each.changes;
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return change.kind == ChangeKind::card ? 0 : std::abs(std::log(change.ratio.value_or(2)));
  });
  for (const Change& change : changes) {
    const bool labelled = timeline.marks.size() < kMostLabels;
    timeline.marks.push_back(
        {change.at, change.last, labelled ? change_text(change) : "", tone_of(change)});
  }
  std::ranges::stable_sort(timeline.marks, {}, &Timeline::Mark::from);
  return timeline;
}

}  // namespace

std::string history_html(const History& history) {
  const Page page("harness history");
  add_document(page.body, events_document(history));

  std::vector<const CaseHistory*> timed;
  for (const CaseHistory& each : history.cases) {
    if (!each.series.empty()) timed.push_back(&each);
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
