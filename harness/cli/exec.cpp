// harness exec
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "cli/options.hpp"
#include "run/device_monitor.hpp"

namespace harness::cli {

int exec(const Selection& selection) {
  std::vector<WorkloadConfig> workloads = workloads_of(selection);
  for (WorkloadConfig& workload : workloads) {
    workload.modes = {Mode::timing};
    workload.caches = {Cache::cold};
    workload.loads = {Load::burst};
    workload.settings.watchdog_s = 0;
  }
  const std::vector<Device> devices = DeviceMonitor(selection.device).devices();
  BuiltSide built = build_side({{}, workloads, Catalog::everywhere(selection.plugin_dirs)},
                               choice_of(selection), devices);
  const std::vector<CaseSpec>& cases = built.cases;
  if (cases.size() > 1) {
    throw JobError(
        "exec runs one case, and this is {}. Choose with --set or --only; the first two are\n  "
        "{}\n  {}",
        cases.size(), to_text(cases[0]), to_text(cases[1]));
  }
  const CaseSpec& spec = cases.at(0);
  if (!spec.settings->command.empty()) {
    throw JobError("exec is for plugins; a debugger or a profiler can start {} itself",
                   spec.plugin);
  }
  const Target& target = built.targets.at(spec.plugin)->build_for(spec.params);
  if (const auto defect = target.defect()) throw JobError("{}", defect->message);
  if (devices.size() > 1) throw JobError("exec runs on one device; give --device a number");

  for (const Variables& variables : {visibility_of(devices[0]), spec.env}) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  }
  Request request;
  request.params = spec.resolved_params();
  Words command = target.exec_command(devices[0].kind, request);
  built = {};  // which ends any fork server
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  execv(arguments[0], arguments.data());
  throw JobError("cannot start {}: {}", command[0], std::strerror(errno));
}

}  // namespace harness::cli
