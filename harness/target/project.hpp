// A project's own build, and its programs, on each side of a job.
#pragma once

#include "target/source.hpp"

namespace harness {

// Fills a git: side's checkout, and then runs each distinct `build.command` in the side's own
// folder. Returns the benchmarks that the revision lacks, which came from the working tree. Throws
// JobError.
Words prepare_project(const std::vector<WorkloadConfig>& workloads, const Compiling& compiling);

// Sides whose builds may reuse one another's outputs have the same text.
std::string purpose_of_checkouts(const std::vector<WorkloadConfig>& workloads);

// A workload whose command runs in the copy, on the copy's files. `side` is what `{side}` stands
// for. Throws JobError if a git: side would run a program or a library of the working tree.
WorkloadConfig command_in_copy(WorkloadConfig workload, const Copy& copy, const std::string& side);

// How many `build.command`s run at once. Each is expected to use several cores.
std::size_t project_builds_at_once();

}  // namespace harness
