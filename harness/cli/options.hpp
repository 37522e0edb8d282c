// Options that several commands share -> what the libraries take.
#pragma once

#include "cli/commands.hpp"
#include "compare/diff.hpp"
#include "protocol/policy.hpp"
#include "run/sides.hpp"

namespace harness::cli {

// The configs' workloads, or the command's. A config that does not exist is looked for among the
// shipped ones.
std::vector<WorkloadConfig> workloads_of(const Selection& selection);

CaseChoice choice_of(const Selection& selection);
Policy policy_of(const SamplingOptions& sampling);
DiffOptions options_of(const Judging& judging);

// The start of a result file's name: "mtgp-h100-80gb-hbm3-cuda13.0".
std::string stem_for(const Selection& selection, const Result& head);

}  // namespace harness::cli
