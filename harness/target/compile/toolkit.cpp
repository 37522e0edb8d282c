#include "target/compile/toolkit.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/places.hpp"
#include "base/process/install.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "base/text.hpp"
#include "base/variables.hpp"
#include "result/architecture.hpp"
#include "target/compile/flags.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// With no GPU, the code is only ever read, and one architecture is the quickest to compile.
constexpr int kArchitectureWithoutGpu = 90;

std::string gencode(const std::string& architecture, bool native) {
  return fmt::format("-gencode=arch=compute_{0},code={1}_{0}", architecture,
                     native ? "sm" : "compute");
}

// As CMake reads it: "80-real;90".
std::vector<std::string> flags_for_cudaarchs(const std::string& list) {
  if (list == "native" || list == "all" || list == "all-major") return {"-arch=" + list};
  std::vector<std::string> items;
  boost::split(items, list, boost::is_any_of(";"));
  std::vector<std::string> flags;
  for (const std::string& item : items) {
    const std::string architecture = item.substr(0, item.find('-'));
    if (!item.ends_with("-virtual")) flags.push_back(gencode(architecture, true));
    if (!item.ends_with("-real")) flags.push_back(gencode(architecture, false));
  }
  return flags;
}

std::string program_named(const std::string& name, const char* variable_name) {
  const fs::path path = !name.contains('/') ? find_toolkit_program(name) : fs::absolute(name);
  if (!exists(path))
    throw JobError("{} is '{}', and there is no such program", variable_name, name);
  return path;
}

// The answer of one of the shipped scripts. What it says on the way is shown at once.
std::string ask_script(const char* name, std::vector<std::string> arguments, const char* failure) {
  const Scratch scratch;
  const fs::path answer = scratch.path() / "answer";
  arguments.insert(arguments.begin(), {shared_files() / "scripts" / name, "-o", answer});
  Process script(arguments, {{"HARNESS_BUILD_DIR", place_in_cache("toolkits")}},
                 Process::Foreign{{}, [](std::string_view text) {
                                    fmt::print(stderr, "{}", printable(text, true));
                                  }});
  script.wait(deadline_in(kNoDeadlineS));
  script.take_output();
  if (script.status() != 0) throw JobError("{}", failure);
  return read_file(answer, SIZE_MAX, "script's answer");
}

std::string host_compiler_for(const fs::path& nvcc) {
  static std::mutex mutex;
  static std::map<fs::path, std::string> known;
  const std::lock_guard guard(mutex);
  if (!known.contains(nvcc)) {
    known[nvcc] =
        boost::trim_copy(ask_script("host-compiler", {nvcc}, "nvcc has no host compiler"));
  }
  return known[nvcc];
}

}  // namespace

Toolkit default_toolkit(const std::vector<std::string>& flags) {
  const std::string asked = variable("CUDACXX");
  Toolkit toolkit{
      asked.empty() ? find_toolkit_program("nvcc") : fs::path(program_named(asked, "CUDACXX")), {}};
  if (toolkit.nvcc.empty()) {
    throw JobError(
        "a source file needs nvcc, and none is on PATH or in CUDA_HOME. Install the CUDA Toolkit, "
        "or "
        "set CUDACXX");
  }
  toolkit.nvcc = canonical(toolkit.nvcc);  // it finds its parts beside itself
  if (host_compiler_in(flags).empty()) toolkit.host_compiler = host_compiler_for(toolkit.nvcc);
  return toolkit;
}

std::vector<Toolkit> toolkits_named(const std::vector<std::string>& names,
                                    const std::vector<std::string>& flags) {
  std::vector<std::string> arguments;
  for (const std::string library : {"cublas", "cufft", "cusolver", "cusparse"}) {
    if (std::ranges::any_of(
            flags, [&](const std::string& flag) { return flag.starts_with("-l" + library); })) {
      arguments.insert(arguments.end(), {"--with", fmt::format("lib{}-dev", library)});
    }
  }
  arguments.insert(arguments.end(), names.begin(), names.end());
  std::istringstream found(
      ask_script("get-toolkits", arguments, "the toolkits of the cuda: sides could not be had"));
  std::string host;
  std::getline(found, host);
  std::vector<Toolkit> toolkits;
  for (std::string home; std::getline(found, home);)
    toolkits.push_back({fs::path(home) / "bin/nvcc", host});
  return toolkits;
}

std::vector<std::string> architecture_flags(const std::vector<int>& known,
                                            const std::vector<int>& gpus) {
  std::set<std::string> flags;
  for (const int gpu : gpus) {
    int nearest = 0;
    for (const int each : known) {
      // Only the first of a major version is sure to serve its later ones: sm_101 is Tegra's alone.
      if (each == gpu || (each < gpu && each % 10 == 0)) nearest = std::max(nearest, each);
    }
    if (nearest == 0) {
      throw JobError(
          "this toolkit cannot compile for the sm_{} GPU; set CUDACXX to the nvcc of an older one",
          gpu);
    }
    // Native code runs on later GPUs of its own major version, and PTX on all later ones.
    flags.insert(gencode(nearest == gpu ? exact_architecture(gpu) : std::to_string(nearest),
                         nearest / 10 == gpu / 10));
  }
  return {flags.begin(), flags.end()};
}

std::vector<std::string> architecture_flags(const Toolkit& toolkit, const std::vector<int>& gpus) {
  if (const std::string list = variable("CUDAARCHS"); !list.empty())
    return flags_for_cudaarchs(list);
  if (gpus.empty()) return {gencode(exact_architecture(kArchitectureWithoutGpu), true)};
  std::istringstream lines(run_tool({toolkit.nvcc, "--list-gpu-code"}).output);
  std::vector<int> known;
  for (std::string line; lines >> line;) {
    if (line.starts_with("sm_")) known.push_back(std::stoi(line.substr(3)));
  }
  return architecture_flags(known, gpus);
}

}  // namespace harness
