// Joins the shards of one job into one result.
#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"

namespace harness {

struct NamedResult {
  std::string name;
  Result result;
};

struct Merged {
  Result result;
  std::vector<std::string> gaps;  // missing and unfinished shards, which make it incomplete
};

// Throws JobError for a doubled shard, and for shards of another job, another build of a plugin or
// of its libraries, or other CUDA variables.
Merged merge(std::vector<NamedResult> shards);

}  // namespace harness
