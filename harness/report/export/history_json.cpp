// A history as JSON.
#include "report/views/history.hpp"
#include "result/fields.hpp"

namespace harness {
namespace {

Json json_of(const Change& change) {
  Json entry{{"kind", name_of(change.kind)}, {"at", change.at}};
  if (change.last != change.at) entry["until"] = change.last;
  if (change.ratio) entry["ratio"] = *change.ratio;
  if (change.ci95) entry["ci95"] = *change.ci95;
  if (!change.model.empty()) entry["model"] = change.model;
  entry["evidence"] = change.surroundings;
  for (const std::string& line : change.evidence) entry["evidence"].push_back(line);
  return entry;
}

}  // namespace

std::string history_json(const History& history) {
  Json head{{"results", Json::array()}, {"left_out", history.archive->problems}};
  for (const Dated& each : history.archive->results) {
    Json& entry =
        head["results"].emplace_back(Json{{"file", each.file}, {"started", each.head.started}});
    if (!each.head.label.empty()) entry["label"] = each.head.label;
    if (each.head.revision) entry["revision"] = encode(*each.head.revision);
  }
  return with_cases(head, history.cases, [](const CaseHistory& each) {
    Json entry = encode(each.track->id);
    entry["device"] = each.track->points.back().device;
    if (each.levels_ns) entry["levels_ns"] = *each.levels_ns;
    if (const std::int64_t bytes = each.track->points.back().peak_device_bytes)
      entry["peak_device_bytes"] = bytes;
    entry["changes"] = Json::array();
    entry["events"] = Json::array();
    for (const Change& change : each.changes)
      entry[is_of_time(change.kind) ? "changes" : "events"].push_back(json_of(change));
    return entry;
  });
}

}  // namespace harness
