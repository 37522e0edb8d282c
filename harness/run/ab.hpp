// Runs several sides in turn on one device, and diffs each against the first.
#pragma once

#include "compare/diff.hpp"
#include "run/job.hpp"
#include "run/sides.hpp"

namespace harness {

struct AbSettings {
  Policy policy;  // its precision is not used, since further runs aim at verdicts
  DiffOptions judging;
  std::function<Journal(const std::string& side, const Result& head)> journal_for;
};

// After an interrupt, the results are incomplete.
Comparison compare_sides(const std::vector<BuiltSide>& sides, DeviceMonitor& monitor,
                         const AbSettings& settings);

}  // namespace harness
