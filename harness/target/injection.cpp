#include "target/injection.hpp"

#include <cstring>
#include <set>
#include <sstream>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/process/descendants.hpp"
#include "base/process/install.hpp"
#include "base/text.hpp"
#include "base/variables.hpp"
#include "cuda/cubin/modules.hpp"
#include "cuda/trace/libraries.hpp"
#include "cuda/trace/totals.hpp"
#include "diagnose/codes.hpp"
#include "protocol/injection.hpp"
#include "result/conditions.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

constexpr const char* kInjection = "CUDA_INJECTION64_PATH";

// As /proc spells it.
std::string tracer_path() { return fs::canonical(helper_path("tracer.so")); }

// By name, which for a process's cubins is the order of their loading.
std::set<fs::path> files_in(const fs::path& folder, const char* extension) {
  std::set<fs::path> files;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (file.extension() == extension) files.insert(file);
  }
  return files;
}

std::string read_trace(const fs::path& file) { return read_file(file, SIZE_MAX, "trace"); }

std::string why_untraced(const Start& how) {
  if (how.device == DeviceKind::cpu) return "no GPU is in use";
  if (is_set("HARNESS_NO_CUPTI")) return "HARNESS_NO_CUPTI is set";
  return how.variables.contains(kCuptiVariable) ? "" : "CUPTI was not found";
}

std::vector<Busy> busy_times_in(const fs::path& folder) {
  std::vector<Busy> times;
  for (const fs::path& file : files_in(folder, kBusyExtension)) {
    const std::string bytes = read_trace(file);
    const std::size_t count = bytes.size() / sizeof(Busy);
    if (count == 0) continue;
    times.resize(times.size() + count);
    std::memcpy(static_cast<void*>(&times[times.size() - count]), bytes.data(),
                count * sizeof(Busy));
  }
  return times;
}

// Returns what the process missed, if anything.
std::string add_process(const std::string& line, Traced& sum, Totals& totals) {
  Traced process;
  try {
    process = parse_traced(line);
  } catch (const JobError&) {
    return "a process could not write its trace; is the temporary folder full?";
  }
  if (process.failure && (!sum.failure || sum.failure->handled)) sum.failure = process.failure;
  if (!process.outcome) {
    return "a process ended before it had handed over its trace, as one does that calls _exit or "
           "exec, is killed, or outlives the program";
  }
  const Outcome& part = *process.outcome;
  Outcome& outcome = *sum.outcome;
  for (const Kernel& kernel : part.kernels) totals.add(kernel);
  for (const Activity& copy : part.profile.value_or(Profile{}).copies) totals.add(copy);
  outcome.startup.jit_ns += part.startup.jit_ns;
  outcome.handled_api_errors.insert(outcome.handled_api_errors.end(),
                                    part.handled_api_errors.begin(), part.handled_api_errors.end());
  add_libraries(outcome.libraries, part.libraries);
  return part.notes.empty() ? "" : part.notes[0].message;
}

}  // namespace

bool has_foreign_injection(const Variables& variables) {
  return is_set(kInjection) || variables.contains(kInjection);
}

Variables tracer_variables(const Start& how, const fs::path& folder, bool cubins) {
  if (!why_untraced(how).empty()) return {};
  const std::string tracer = tracer_path();
  return {{kInjection, tracer},
          {"NVTX_INJECTION64_PATH", tracer},
          {kFolderVariable, fs::absolute(folder)},
          {kCubinsVariable, cubins ? "1" : "0"}};
}

bool escapes_tracer(pid_t pid) {
  const std::string tracer = tracer_path();
  // Reading a process's maps holds it up, so that is left for the few that lack the variables.
  const std::string variables = file_of_process(pid, "environ");
  if (variables.find(fmt::format("{}={}", kInjection, tracer)) != std::string::npos &&
      variables.find(kFolderVariable) != std::string::npos) {
    return false;
  }
  const std::string maps = file_of_process(pid, "maps");
  return maps.find("/dev/nvidia-uvm") != std::string::npos &&
         maps.find(tracer) == std::string::npos;
}

Traced read_traces(const Start& how, const fs::path& folder, const Execution& ran, bool escaped) {
  Traced sum;
  Outcome& outcome = sum.outcome.emplace();
  outcome.samples[Timer::wall] = {ran.wall_ns};
  Totals totals;
  std::string missed =
      escaped ? fmt::format("a process that was started without {} used the GPU", kInjection) : "";
  for (const fs::path& file : files_in(folder, kReportExtension)) {
    if (std::string why = add_process(read_trace(file), sum, totals); !why.empty())
      missed = std::move(why);
  }
  outcome.kernels = totals.kernels();
  LoadedModules modules;
  for (const fs::path& cubin : files_in(folder, kCubinExtension)) modules.add(read_trace(cubin));
  for (Kernel& kernel : outcome.kernels) {
    const std::string symbol = std::exchange(kernel.name, demangled(kernel.name));
    modules.describe(symbol, kernel);
  }
  if (!totals.copies().empty()) outcome.profile.emplace().copies = totals.copies();

  const Coverage busy = coverage_of(busy_times_in(folder));
  if (!missed.empty()) {
    outcome.notes = {diagnose("partial_trace", "the time shown is wall time, since " + missed)};
  } else if (busy.busy_ns == 0) {
    const std::string why = why_untraced(how);
    outcome.notes = {diagnose("wall_only", "the time shown is wall time, since " +
                                               (why.empty() ? "no kernel or copy was seen" : why))};
  } else {
    outcome.samples[Timer::cupti] = {static_cast<double>(busy.busy_ns)};
    outcome.startup.setup_ns =
        static_cast<double>(std::max(busy.first_ns, ran.start_ns) - ran.start_ns);
  }
  return sum;
}

Variables witness_variables(const fs::path& folder) {
  const std::string theirs = variable("LD_PRELOAD");
  return {{"LD_PRELOAD", theirs + (theirs.empty() ? "" : ":") + helper_path("witness.so").string()},
          {kFolderVariable, fs::absolute(folder)}};
}

std::string witnessed_tool(const fs::path& folder) {
  std::vector<Library> libraries;
  for (const fs::path& file : files_in(folder, kWitnessExtension)) {
    std::istringstream lines(read_trace(file));
    for (std::string path; std::getline(lines, path);) {
      libraries.push_back({fs::path(path).filename(), {}, {}});
    }
  }
  return tool_among(libraries);
}

}  // namespace harness
