// A diff as JSON.
#include "report/export/formats.hpp"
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
  if (part.old_calls + part.new_calls == 0) return entry;
  entry["old_calls"] = part.old_calls;
  entry["new_calls"] = part.new_calls;
  entry["evidence"] = part.evidence;
  return entry;
}

}  // namespace

std::string diff_json(const Diff& diff) {
  Json head{
      {"exit_status", diff.exit_status}, {"notes", diff.notes}, {"environment", Json::array()}};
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
    entry["evidence"] = pair.evidence;
    if (pair.wall) entry["wall"] = json_of(*pair.wall);
    for (const PartDiff& kernel : pair.kernels) entry["kernels"].push_back(json_of(kernel));
    return entry;
  });
}

}  // namespace harness
