// Finds the commit that made a case slower. Each commit is a git: side, so the user's checkout does
// not change.
#pragma once

#include "compare/bisection.hpp"
#include "run/ab.hpp"

namespace harness {

struct BisectRequest {
  std::vector<WorkloadConfig> workloads;
  CaseChoice choice;
  Policy policy;
  DiffOptions judging;
};

// Where several cases got slower, it follows the one that lost most. It writes no result file.
// Throws JobError if the two ends cannot be compared, and Interrupted.
Bisection bisect(const BisectRequest& request, const std::string& good, const std::string& bad,
                 DeviceMonitor& monitor);

}  // namespace harness
