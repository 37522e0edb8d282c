#include "target/compile/steps.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include <future>
#include <sstream>

#include "base/disk.hpp"

namespace harness {
namespace {

void add_step(Steps& steps, const std::string& step) {
  // nvcc does these itself: it removes temporary files, and writes the rules that -MD asks for.
  if (step.starts_with("rm ") || step.starts_with("-- Filter Dependencies")) return;
  if (step.contains(" -E -x ")) return steps.preprocess.push_back(step);
  steps.compile.push_back(step);
  // A C or C++ source goes straight to the host compiler, with no step that only preprocesses it.
  if (step.contains(" -c -x ") && !step.contains(".cudafe1.cpp\"") &&
      !step.contains("/link.stub\"")) {
    const std::string object = file_after("-o", step);
    steps.preprocess.push_back(boost::replace_last_copy(
        boost::replace_first_copy(step, " -c -x ", " -E -x "), object, object + ".ii"));
  }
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

std::string file_after(const std::string& option, const std::string& step) {
  const std::size_t start = step.rfind(" " + option + " \"");
  if (start == std::string::npos) return {};
  const std::string rest = step.substr(start + option.size() + 3);
  return rest.substr(0, rest.find('"'));
}

// These do not go through nvcc, which splits a path at its spaces.
std::string with_linker_options(std::string link, const Words& options) {
  for (const std::string& option : options)
    link += fmt::format(" -Xlinker '{}'", boost::replace_all_copy(option, "'", R"('\'')"));
  return link;
}

std::expected<Steps, std::string> steps_of(Words command, Variables variables,
                                           const std::filesystem::path& folder,
                                           const std::filesystem::path& scratch) {
  command.emplace_back("--dryrun");
  variables["TMPDIR"] = scratch;
  const Printed listed = run_tool(command, variables, folder);
  if (listed.status != 0) {
    return std::unexpected(listed.output.empty()
                               ? fmt::format("nvcc ended with status {}", listed.status)
                               : listed.output);
  }
  Steps steps{folder, scratch, std::move(variables), {}, {}, {}, {}};
  std::istringstream lines(listed.output);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("#$ ")) {
      steps.warnings += line + "\n";
    } else if (const std::size_t mark = line.find('='); mark < line.find(' ', 3)) {
      steps.variables[line.substr(3, mark - 3)] = line.substr(mark + 1);
    } else {
      add_step(steps, line.substr(3));
    }
  }
  if (steps.compile.empty() || !steps.compile.back().contains("--start-group"))
    return std::unexpected("with these flags, nvcc would link no shared library");
  steps.link = steps.compile.back();
  steps.compile.pop_back();
  return steps;
}

Printed Steps::run(const std::string& step) const {
  return run_tool({"/bin/sh", "-c", step}, variables, folder);
}

Printed Steps::compile_and_link(const Words& linker_options) const {
  Printed all{0, warnings};
  std::future<Printed> host_pass;
  std::string host_file;  // that it writes
  // Both passes would report the same errors.
  const auto add = [&](const Printed& step) {
    if (all.status == 0) all = {step.status, all.output + step.output};
  };
  const auto join = [&] {
    if (host_pass.valid()) add(host_pass.get());
  };
  for (int index = 0; const std::string& step : compile) {
    const bool is_host_pass = step.starts_with("cudafe++ ");
    if (is_host_pass || step.contains(host_file)) join();
    if (all.status != 0) break;
    if (is_host_pass) {
      host_file = file_after("--gen_c_file_name", step);
      host_pass =
          std::async(std::launch::async, &Steps::run, this, with_module_id(step, folder, ++index));
      continue;
    }
    const Printed printed = run(step);
    if (printed.status != 0) join();
    add(printed);
  }
  join();
  if (all.status == 0) add(run(with_linker_options(link, linker_options)));
  return all;
}

}  // namespace harness
