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

// Throws JobError for a doubled shard, and for shards that differ in their job, label, commit or
// CUDA variables, or in the build of a plugin or of its libraries.
Merged merge(std::vector<NamedResult> shards);

// The index in `merged` of a device on `machine`. It is added unless it is there already.
int add_device(Environment& merged, Device device, const Machine& machine);

}  // namespace harness
