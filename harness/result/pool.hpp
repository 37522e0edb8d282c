// Makes one result of several invocations, with all their runs.
#pragma once

#include "result/result.hpp"

namespace harness {

// The environment is the first one's. A case that failed in any of them fails. Throws JobError,
// naming `folder`, where they are from different tools, builds or arguments.
Result pool(std::vector<Result> results, const std::string& folder);

}  // namespace harness
