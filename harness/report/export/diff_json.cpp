// A diff as JSON.
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "result/fields.hpp"

namespace harness {
namespace {

Json json_of(const PartDiff& part) {
  Json entry{{"name", part.name},
             {"verdict", name_of(part.verdict)},
             {"old_ns", part.old_ns},
             {"new_ns", part.new_ns}};
  if (const auto& ratio = part.ratio) {
    entry["ratio"] = ratio->value;
    entry["ci95"] = encode(ratio->ci95);
  }
  if (part.per_call) entry["per_call"] = true;
  if (part.old_calls + part.new_calls == 0) return entry;
  entry["old_calls"] = part.old_calls;
  entry["new_calls"] = part.new_calls;
  entry["evidence"] = part.evidence;
  return entry;
}

}  // namespace

std::string diff_json(const Diff& diff) {
  Json head{{"exit_status", diff.exit_status},
            {"notes", diff.notes},
            {"verdict", std::array{"pass", "fail", "none"}.at(diff.exit_status)},
            {"reason", reason_for_status(diff)},
            {"failures", diff.failures},
            {"waived", diff.waived},
            {"environment", Json::array()}};
  for (const auto& [key, side] : {std::pair{"old", diff.before}, {"new", diff.after}}) {
    head[key]["devices"] = Json::array();
    for (const Device& device : side->environment.devices)
      head[key]["devices"].push_back({{"kind", name_of(device.kind)}, {"name", device.name}});
    if (side->revision) head[key]["revision"] = encode(*side->revision);
  }
  for (const Difference& each : diff.environment) {
    Json& entry = head["environment"].emplace_back(
        Json{{"what", each.what}, {"old", each.before}, {"new", each.after}});
    if (!each.plugin.empty()) entry["plugin"] = each.plugin;
  }
  if (diff.mean_ratio) head["mean_ratio"] = *diff.mean_ratio;
  return with_cases(head, diff.cases, [](const CaseDiff& pair) {
    Json entry = encode<CaseId>(pair.either());
    entry["device"] = pair.either().device;
    entry["verdict"] = name_of(pair.verdict);
    entry["output_changed"] = pair.output_changed;
    entry["fails"] = pair.fails;
    if (const auto& ratio = pair.ratio) {
      entry["ratio"] = ratio->value;
      entry["ci95"] = ratio->ci95 ? Json(*ratio->ci95) : Json();
      entry["threshold"] = pair.threshold;
      entry["timer"] = name_of(ratio->timer);
      entry["old_ns"] = ratio->old_ns;
      entry["new_ns"] = ratio->new_ns;
    }
    for (const auto& [key, side] :
         {std::pair{"old_peak_device_bytes", pair.before}, {"new_peak_device_bytes", pair.after}}) {
      if (side != nullptr && side->peak_device_bytes > 0) entry[key] = side->peak_device_bytes;
    }
    entry["evidence"] = pair.evidence;
    if (pair.wall) entry["wall"] = json_of(*pair.wall);
    for (const PartDiff& part : pair.parts) {
      if (part.kind == PartDiff::Kind::rest) {
        entry["rest"] = json_of(part);
      } else {
        entry[part.kind == PartDiff::Kind::copy ? "copies" : "kernels"].push_back(json_of(part));
      }
    }
    return entry;
  });
}

}  // namespace harness
