// Finds the target that each workload of a config names.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "config/config.hpp"
#include "target/source.hpp"

namespace harness {

class Catalog {
 public:
  // `folders`, then HARNESS_PLUGIN_PATH, then the installed folder.
  static Catalog everywhere(const std::vector<std::string>& folders);

  // One build of the plugins: `folder` alone, with the libraries in its `lib`.
  static Catalog only(const std::filesystem::path& folder);

  // A git revision's files, and what its own build makes of them.
  static Catalog of_revision(const std::filesystem::path& top, std::shared_ptr<Checkout> checkout);

  // With each Python file replaced by the workloads that it declares, which the functions below
  // then know. Throws JobError.
  std::vector<WorkloadConfig> with_declared(const std::vector<WorkloadConfig>& workloads);

  // Throws JobError for a plugin or a program that is missing or will not load.
  std::shared_ptr<const PluginInfo> find(const WorkloadConfig& workload);

  // The name that the workload's cases get. A plugin is loaded only where its path hides that, and
  // one that will not load goes by its file's name.
  std::string name_of(const WorkloadConfig& workload);

  // Compiles all that the cases need, which `find` has only begun to do.
  void compile_for(std::vector<CaseSpec>& cases);

  Compiling compiling;

  struct Listing {
    std::vector<PluginInfo> plugins;
    std::vector<std::string> problems;
  };
  Listing list();

  // Those that `find` has returned.
  const Targets& targets() const { return targets_; }

 private:
  std::map<std::string, std::filesystem::path> files_by_name() const;
  std::filesystem::path locate(const WorkloadConfig& workload) const;
  const PluginInfo& described(const WorkloadConfig& workload);
  std::shared_ptr<const PluginInfo> find_command(WorkloadConfig workload);

  std::shared_ptr<const PluginInfo> find_declared(const WorkloadConfig& workload);

  bool compiles(const WorkloadConfig& workload) const;
  std::shared_ptr<const Target> source_of(const WorkloadConfig& workload);
  std::shared_ptr<const PluginInfo> find_source(const WorkloadConfig& workload);

  std::vector<std::shared_ptr<SourceTarget>> sources_;
  std::map<std::string, std::shared_ptr<const Target>> declared_;
  std::vector<std::filesystem::path> folders_;
  bool exclusive_ = false;
  Variables variables_;
  std::map<std::filesystem::path, PluginInfo> described_;
  Targets targets_;
};

}  // namespace harness
