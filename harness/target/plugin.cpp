#include "target/plugin.hpp"

#include "base/error.hpp"
#include "base/process/install.hpp"
#include "base/text.hpp"
#include "diagnose/failure.hpp"
#include "target/worker.hpp"

namespace harness {

namespace fs = std::filesystem;

PluginInfo describe_plugin(const fs::path& path, const Variables& variables, double seconds) {
  Worker worker({"describe", fs::weakly_canonical(fs::absolute(path))}, variables);
  Answer<PluginInfo> answer = worker.await<PluginInfo>(seconds);
  if (answer) return std::move(*answer);
  const Failure& failure = answer.error();
  const std::string cause = explain(failure, {.deadline_s = seconds}).message;
  throw JobError("{}: {}{}{}{}", path.string(),
                 failure.fault == Fault::load ? "" : "the plugin was found, but while it loaded ",
                 cause, failure.output.empty() ? "" : "\n", failure.output);
}

std::unique_ptr<Runner> PluginTarget::start(Start how) const {
  how.variables.insert(variables_.begin(), variables_.end());
  const std::vector<std::string> arguments{"serve", info_.path, std::string(name_of(how.device)),
                                           std::string(name_of(how.mode))};
  return std::make_unique<Worker>(arguments, how.variables, how.wrapper);
}

std::vector<std::string> PluginTarget::exec_command(DeviceKind device,
                                                    const Request& request) const {
  return {helper_path("harness-worker"), "exec", info_.path, std::string(name_of(device)),
          to_line(request)};
}

std::vector<SourceLine> PluginTarget::source_lines(const std::vector<std::string>& stacks) const {
  Worker reader({"describe", info_.path}, variables_);
  std::vector<SourceLine> lines;
  for (const std::string& stack : stacks) {
    reader.process().send_line(printable(stack));
    const Answer<SourceLine> line = reader.await<SourceLine>(kStartDeadlineS);
    if (!line) break;
    lines.push_back(*line);
  }
  return lines;
}

}  // namespace harness
