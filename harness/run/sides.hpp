// The sides of a comparison: from their names (a folder, git:REVISION, git:A..B or cuda:VERSION) to
// their compiled cases.
#pragma once

#include <expected>

#include "target/catalog.hpp"

namespace harness {

// What one side runs, and where that is found.
struct SidePlan {
  std::string name;  // fit for a file, and unlike the others
  std::vector<WorkloadConfig> workloads;
  Catalog catalog;
  std::optional<Revision> revision{};
  bool inside_range = false;  // and not at either end of it
};

// A range gives a side for each commit. Installs toolkits. Throws JobError.
std::vector<SidePlan> plan_sides(const std::vector<std::string>& sides,
                                 const std::vector<WorkloadConfig>& workloads);

// Which of the workloads' cases the command line asks for.
struct CaseChoice {
  Overrides overrides;
  std::string only;  // a plugin's name, or empty for all
};

struct BuiltSide {
  std::string name;
  std::vector<CaseSpec> cases;
  Targets targets;
  std::vector<Part> not_run;  // in the workloads, but left out by the choice
  std::optional<Revision> revision;
  std::vector<std::string> notes;      // that a reader of its diff must know
  std::shared_ptr<Checkout> checkout;  // stays this side's for as long as it lives
};

// For a git: side. Builds that give the same text are very likely to run alike. A program may read
// more than this covers, so it proves nothing.
std::string identity_of(const BuiltSide& side);

// Builds the project and compiles the sources, unless the catalog is for a dry run. Throws
// JobError.
BuiltSide build_side(SidePlan plan, const CaseChoice& choice, const std::vector<Device>& devices);

// Builds them all at once. A side that cannot be built gives the reason.
std::vector<std::expected<BuiltSide, std::string>> build_sides(std::vector<SidePlan> plans,
                                                               const CaseChoice& choice,
                                                               const std::vector<Device>& devices);

}  // namespace harness
