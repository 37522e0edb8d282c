#include "target/compile/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <sstream>

#include "base/disk.hpp"

namespace harness {
namespace {

// What `nvcc --dryrun` lists.
struct Steps {
  Variables variables;
  std::vector<std::string> commands;  // for a shell
  std::string warnings;
};

Steps steps_in(const std::string& listing) {
  Steps steps;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("#$ ")) {
      steps.warnings += line + "\n";
      continue;
    }
    line.erase(0, 3);
    if (const std::size_t mark = line.find('='); mark < line.find(' ')) {
      steps.variables[line.substr(0, mark)] = line.substr(mark + 1);
    } else if (!line.starts_with("rm ")) {
      steps.commands.push_back(line);
    }
  }
  return steps;
}

std::string file_after(const std::string& option, const std::string& command) {
  const std::size_t start = command.find(option + " \"");
  if (start == std::string::npos) return {};
  const std::string rest = command.substr(start + option.size() + 2);
  return rest.substr(0, rest.find('"'));
}

// All that the device's pass takes from the host's is an id for the file, which goes into its
// private names. Given the id, neither waits for the other.
std::string with_module_id(std::string command, const std::filesystem::path& folder, int unit) {
  constexpr std::string_view kGenerate = " --gen_module_id_file";
  if (const std::size_t place = command.find(kGenerate); place != std::string::npos) {
    write_file(folder / file_after("--module_id_file_name", command),
               fmt::format("_{0:08x}_7_unit_cu_{0:08x}", unit));
    command.erase(place, kGenerate.size());
  }
  return command;
}

}  // namespace

Printed run_nvcc(std::vector<std::string> command, Variables variables,
                 const std::filesystem::path& folder) {
  command.emplace_back("--dryrun");
  Printed listed = run_tool(command, variables, folder);
  if (listed.status != 0) return listed;
  command.pop_back();
  Steps steps = steps_in(listed.output);
  // Some options, such as -MD, add a step that nvcc takes itself.
  if (std::ranges::any_of(steps.commands, [](const auto& step) { return step.starts_with("--"); }))
    return run_tool(command, variables, folder);

  variables.merge(steps.variables);
  const auto run = [&](const std::string& step) {
    return run_tool({"/bin/sh", "-c", step}, variables, folder);
  };
  Printed all{0, steps.warnings};
  std::future<Printed> host_pass;
  std::string host_file;  // that it writes
  // Nothing after the first failure is shown, since both passes would report the same errors.
  const auto add = [&](const Printed& step) {
    if (all.status == 0) all = {step.status, all.output + step.output};
  };
  const auto join = [&] {
    if (host_pass.valid()) add(host_pass.get());
  };
  for (int index = 0; const std::string& step : steps.commands) {
    const bool is_host_pass = step.starts_with("cudafe++ ");
    if (is_host_pass || step.find(host_file) != std::string::npos) join();
    if (all.status != 0) break;
    if (is_host_pass) {
      host_file = file_after("--gen_c_file_name", step);
      host_pass = std::async(std::launch::async, run, with_module_id(step, folder, ++index));
      continue;
    }
    const Printed printed = run(step);
    if (printed.status != 0) join();
    add(printed);
  }
  join();
  return all;
}

}  // namespace harness
