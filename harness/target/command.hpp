// Any program as a target. Each request runs it once, with a tracer injected on a GPU.
#pragma once

#include "config/config.hpp"
#include "target/target.hpp"

namespace harness {

class CommandTarget final : public Target {
 public:
  // `side` is what `{side}` stands for in a config. Throws JobError for a program that cannot be
  // run.
  CommandTarget(const WorkloadConfig& workload, std::string side, Variables variables);

  // Whether the workload runs the same program in the same way.
  bool is_of(const WorkloadConfig& workload) const;

  const PluginInfo& info() const override { return info_; }
  TargetTraits traits() const override {
    return {.one_case_per_process = true, .runs_in_our_worker = false};
  }
  std::vector<std::string> command_of(const Params& params) const override;
  // The same with its secrets, as it is run.
  std::vector<std::string> words_of(const Params& params) const;
  std::optional<Plan> known_plan() const override;
  void add_run(Case& result, const Outcome& outcome, int earlier_runs) const override;
  std::string repeat_command(const CaseSpec& spec, const Case& failed,
                             const Device& device) const override {
    return repeat_by_record(*spec.settings, failed, device);
  }
  std::unique_ptr<Runner> start(Start how) const override;

 private:
  std::vector<std::string> words_;
  std::string expect_;
  Scope scope_;
  std::filesystem::path folder_;  // the config's, in which it runs
  std::string side_;
  Variables variables_;
  PluginInfo info_;
};

}  // namespace harness
