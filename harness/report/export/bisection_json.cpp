// A bisection as JSON.
#include "report/export/formats.hpp"
#include "result/fields.hpp"

namespace harness {

std::string bisection_json(const Bisection& found) {
  const bool named = found.cause == Cause::one_commit;
  Json all{{"cause", name_of(found.cause)},
           {"first_bad", named ? Json(found.candidates.at(0).hash) : Json()},
           {"candidates", Json::array()},
           {"skipped", Json::array()},
           {"skip_reasons", Json::object()}};
  for (const Commit& commit : found.candidates) {
    if (!named) all["candidates"].push_back(commit.hash);
  }
  for (const auto& [commit, reason] : found.skipped) {
    all["skipped"].push_back(commit.hash);
    all["skip_reasons"][commit.hash] = reason;
  }
  if (found.merged_by) all["merged_by"] = found.merged_by->hash;
  if (found.cause != Cause::none) {
    all["case"] = found.slowed;
    all["ratio"] = found.whole_ratio;
  }
  all["unexplained"] = found.unexplained;
  all["built"] = found.built;
  all["timed"] = found.timed;
  all["diff"] = Json::parse(diff_json(found.last.diffs.at(0)));
  return all.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace harness
