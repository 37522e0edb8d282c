// Whether the timed launches do the work: trials on other values of the inputs.
#pragma once

#include <functional>
#include <optional>

#include "worker/verify/verified_setup.hpp"

namespace harness::worker {

// Replaces the last set-up with a fresh one, in which these inputs begin with other values.
using FreshSetup = std::function<VerifiedSetup&(const Salts&)>;
// Prepares a launch as for a sample, and says what it took.
using CostOf = std::function<LaunchCost(Setup&)>;

// A set-up and its first launch see other values in `inputs`, which then get their true ones. What
// does the next launch give? A decoy is tried as well, so that those of timed runs are known to be
// harmless. A Failure in `Phase::other_values` is not the workload's. `checked_here` is whether
// this process has run the case's check.
LateChange try_late_change(const FreshSetup& fresh, const std::vector<std::string>& inputs,
                           bool checked_here, const VerificationState& state);

// Finds a workload that has stopped following its inputs since the late change. The set-up's last
// launch must have had the true ones. Returns why the time is not proved, or nothing.
std::optional<Diagnosis> try_last_decoy(VerifiedSetup& timed, const VerificationState& state);

// Finds a cache of many entries, for which a decoy is not enough. `timed` is the set-up that has
// just been timed, and `timed_cost` what its launches took. Returns why the time is not proved, or
// nothing.
std::optional<Diagnosis> try_ratio(const FreshSetup& fresh, VerifiedSetup& timed,
                                   LaunchCost timed_cost, const CostOf& cost_of,
                                   const VerificationState& state);

}  // namespace harness::worker
