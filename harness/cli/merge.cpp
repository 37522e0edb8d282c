// harness merge
#include "result/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "cli/output.hpp"
#include "cli/status.hpp"
#include "result/files/result_file.hpp"

namespace harness::cli {
namespace {

// A merge may replace an earlier merge, but no shard.
void require_place_for_merge(const std::string& output) {
  if (is_stream(output)) return;
  require_place_for_result(output);
  for (const std::filesystem::path& path : {std::filesystem::path(output), journal_path(output)}) {
    const std::optional<Result> held = result_in(path);
    if (held && (held->shard || path != output)) {
      throw JobError("{} holds {}, which -o {} would lose; choose another file", path.string(),
                     held->shard ? "a shard" : "an unfinished job", output);
    }
  }
}

}  // namespace

int merge_files(const Words& shards, const std::string& output) {
  require_place_for_merge(output);
  std::vector<NamedResult> results;
  Words problems;
  for (const std::string& path : shards) {
    // A shard whose job never started is one of the gaps that the merge names.
    if (!std::filesystem::exists(path) && !exists(journal_path(path))) {
      problems.push_back(path + " does not exist");
      continue;
    }
    Latest latest = read_latest(path);
    if (!latest.warning.empty()) problems.push_back(latest.warning);
    results.push_back({path, std::move(latest.result)});
  }
  if (results.empty()) throw JobError("{}", fmt::join(problems, "; "));
  Merged merged = merge(std::move(results));
  merged.gaps.insert(merged.gaps.end(), problems.begin(), problems.end());
  if (const std::optional<Result> held = merged.result.complete ? std::nullopt : result_in(output);
      held && held->complete) {
    throw JobError("{} is complete and was left as it is, since: {}", output,
                   fmt::join(merged.gaps, "; "));
  }
  emit(result_json(merged.result), output);
  if (!merged.gaps.empty()) {
    throw JobError("{} was written, but: {}", output, fmt::join(merged.gaps, "; "));
  }

  const std::vector<Case>& cases = merged.result.cases;
  const auto failed =
      std::ranges::count_if(cases, [](const Case& each) { return is_failure(each.status); });
  emit(fmt::format("{} cases from {} shards, of which {} failed\nResult: {}\n", cases.size(),
                   shards.size(), failed, output));
  return status_of(merged.result);
}

}  // namespace harness::cli
