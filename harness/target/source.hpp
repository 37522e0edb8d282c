// A source file as a target: a plugin for each combination of its macros, compiled before any case
// runs.
#pragma once

#include <optional>

#include "config/expand.hpp"
#include "target/compile/compiler.hpp"
#include "target/compile/copy.hpp"
#include "target/target.hpp"

namespace harness {

// How one side of a job gets its sources compiled.
struct Compiling {
  std::vector<int> gpus;             // their architectures
  std::optional<Copy> copy{};        // another version of the user's files
  std::optional<Toolkit> toolkit{};  // in place of the default one
  bool dry_run = false;
};

// Absolute: where the workload's relative paths start.
std::filesystem::path folder_of(const WorkloadConfig& workload);

// The same for that side. Empty if the side's copy does not cover it.
std::filesystem::path folder_in_side(const WorkloadConfig& workload, const Compiling& compiling);

// A last line for the errors of a build, or nothing.
std::string hint_for_failed_build(const Compiling& compiling);

// Where the workload's source is for that side, whether or not it exists. Empty if the side's copy
// does not cover it.
std::filesystem::path source_path(const WorkloadConfig& workload, const Compiling& compiling);

class SourceTarget final : public Target {
 public:
  // Compiles until one combination can say what the parameters are. Throws JobError if none can.
  SourceTarget(const WorkloadConfig& workload, const Compiling& compiling, Variables variables);

  // Whether the workload's cases can be this target's: it has the same files, flags and macros'
  // names.
  bool is_of(const WorkloadConfig& workload) const;

  // Compiles what its cases among `cases` need, and gives each the `info` of its own build. A
  // combination that does not compile becomes a target with a defect.
  void compile_for(std::vector<CaseSpec>& cases);

  const PluginInfo& info() const override { return info_; }
  const Target& build_for(const Params& params) const override;
  std::unique_ptr<Runner> start(Start how) const override;

 private:
  struct Variant {
    Built built;
    std::shared_ptr<const Target> target;
  };

  Params defines_in(Params params) const;
  void compile(const std::vector<Params>& combinations);
  Variant variant_of(const Params& defines) const;
  void require_revisions_code(const Built& built) const;

  WorkloadConfig workload_;
  std::optional<Copy> copy_;
  Compiler compiler_;
  Variables variables_;
  std::map<Params, Variant> variants_;
  std::shared_ptr<const Target> first_;  // that compiled
  PluginInfo info_;
};

}  // namespace harness
