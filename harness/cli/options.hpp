// Options that several commands share -> what the libraries take.
#pragma once

#include "cli/commands.hpp"
#include "compare/diff.hpp"
#include "config/expand.hpp"
#include "protocol/policy.hpp"
#include "target/catalog.hpp"

namespace harness::cli {

// The configs' workloads, or the command's. A config that does not exist is looked for among the
// shipped ones.
std::vector<WorkloadConfig> workloads_of(const Selection& selection);

// With their sources compiled, unless the catalog is for a dry run.
std::vector<CaseSpec> cases_of(const std::vector<WorkloadConfig>& workloads,
                               const Selection& selection, Catalog& catalog);

// The architectures of the GPUs among them.
std::vector<int> gpus_in(const std::vector<Device>& devices);

// What the workloads ask for, and the command line kept out of `cases`.
std::vector<Part> parts_left_out(const std::vector<WorkloadConfig>& workloads,
                                 const std::vector<CaseSpec>& cases, Catalog& catalog);

Policy policy_of(const SamplingOptions& sampling);
DiffOptions options_of(const Judging& judging);

// The start of a result file's name: "mtgp-h100-80gb-hbm3-cuda13.0".
std::string stem_for(const Selection& selection, const Result& head);

}  // namespace harness::cli
