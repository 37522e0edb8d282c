// A shared library as a target. A worker loads it; the harness never does.
#pragma once

#include <filesystem>

#include "target/target.hpp"

namespace harness {

// Throws JobError for a plugin that will not load within `seconds`.
PluginInfo describe_plugin(const std::filesystem::path& path, const Variables& variables,
                           double seconds);

class PluginTarget final : public Target {
 public:
  // `variables` are what its workers need in their environment.
  PluginTarget(PluginInfo info, Variables variables)
      : info_(std::move(info)), variables_(std::move(variables)) {}

  const PluginInfo& info() const override { return info_; }
  std::unique_ptr<Runner> start(Start how) const override;
  std::vector<std::string> exec_command(DeviceKind device, const Request& request) const override;
  std::vector<SourceLine> source_lines(const std::vector<std::string>& stacks) const override;

 private:
  PluginInfo info_;
  Variables variables_;
};

}  // namespace harness
