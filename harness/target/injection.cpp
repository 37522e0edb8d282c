#include "target/injection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/disk.hpp"
#include "base/error.hpp"
#include "base/process/descendants.hpp"
#include "base/process/install.hpp"
#include "base/variables.hpp"
#include "cuda/trace/libraries.hpp"
#include "cuda/trace/totals.hpp"
#include "diagnose/codes.hpp"
#include "protocol/injection.hpp"
#include "result/conditions.hpp"
#include "target/traced_code.hpp"
#include "target/traced_work.hpp"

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

// Of the process that wrote `report`.
template <class Record>
std::vector<Record> records_beside(fs::path report, const char* extension) {
  const std::string bytes = read_trace(report.replace_extension(extension));
  std::vector<Record> records(bytes.size() / sizeof(Record));
  std::copy_n(bytes.data(), records.size() * sizeof(Record),
              reinterpret_cast<char*>(records.data()));
  return records;
}

struct Processes {
  TracedWork work;
  std::vector<std::vector<MemoryChange>> memory;
  std::string missed;  // why the trace is not whole

  // What needs no more than adding goes straight into `sum`.
  void add(const fs::path& report, Traced& sum) {
    Traced process;
    try {
      process = parse_traced(read_trace(report));
      if (process.outcome) {
        work.add(*process.outcome, records_beside<Busy>(report, kBusyExtension));
        memory.push_back(records_beside<MemoryChange>(report, kMemoryExtension));
      }
    } catch (const JobError&) {
      missed = "a process could not write its trace; is the temporary folder full?";
      return;
    }
    if (process.failure && (!sum.failure || sum.failure->handled)) sum.failure = process.failure;
    if (!process.outcome) {
      missed =
          "a process ended before it had handed over its trace, as one does that calls exec, is "
          "killed, or outlives the program";
      return;
    }
    const Outcome& part = *process.outcome;
    Outcome& outcome = *sum.outcome;
    outcome.startup.jit_ns += part.startup.jit_ns;
    outcome.handled_api_errors.insert(outcome.handled_api_errors.end(),
                                      part.handled_api_errors.begin(),
                                      part.handled_api_errors.end());
    add_libraries(outcome.libraries, part.libraries);
    for (const Diagnosis& note : part.notes) {
      if (note.code == "partial_trace") missed = note.message;
      if (note.code == "old_cupti") outcome.notes.push_back(diagnose(note.code, note.message));
    }
  }
};

std::optional<Failure> overlong_kernel(const std::vector<Kernel>& kernels, double watchdog_s) {
  const auto longest = std::ranges::max_element(kernels, {}, &Kernel::max_ns);
  if (watchdog_s == 0 || longest == kernels.end() || longest->max_ns <= watchdog_s * 1e9) {
    return std::nullopt;
  }
  return Failure{.fault = Fault::watchdog, .kernel = longest->name, .kernel_ns = longest->max_ns};
}

}  // namespace

bool has_foreign_injection(const Variables& variables) {
  return is_set(kInjection) || variables.contains(kInjection);
}

Variables tracer_variables(const Start& how, const fs::path& folder, const std::string& range,
                           bool cubins) {
  if (!why_untraced(how).empty()) return {};
  const std::string tracer = tracer_path();
  return {{kInjection, tracer},
          {"NVTX_INJECTION64_PATH", tracer},
          {kFolderVariable, fs::absolute(folder)},
          {kRangeVariable, range},
          {kCubinsVariable, cubins ? "1" : "0"}};
}

bool escapes_tracer(pid_t pid) {
  const std::string tracer = tracer_path();
  // Reading a process's maps holds it up, so that is left for the few that lack the variables.
  const std::string variables = file_of_process(pid, "environ");
  if (variables.contains(fmt::format("{}={}", kInjection, tracer)) &&
      variables.contains(kFolderVariable)) {
    return false;
  }
  const std::string maps = file_of_process(pid, "maps");
  return maps.contains("/dev/nvidia-uvm") && !maps.contains(tracer);
}

TracedRun read_traces(const Start& how, const fs::path& folder, const Execution& ran,
                      const TraceRules& rules) {
  TracedRun sum;
  Outcome& outcome = sum.outcome.emplace();
  outcome.samples[Timer::wall] = {ran.wall_ns};
  Processes all;
  if (rules.escaped)
    all.missed = fmt::format("a process that was started without {} used the GPU", kInjection);
  for (const fs::path& report : files_in(folder, kReportExtension)) all.add(report, sum);
  describe_traced_code(files_in(folder, kCubinExtension), all.work.kernels);
  sum.broken_rule = overlong_kernel(all.work.kernels, rules.watchdog_s);
  const double busy_ns = add_selected_work(all.work, rules.scope, outcome);

  const bool selects = rules.scope != Scope{};
  const auto show_wall_time = [&](const char* code, const std::string& why) {
    outcome.notes.push_back(diagnose(
        code,
        fmt::format("the time shown is {}wall time, since {}",
                    selects ? "not that of the range or the kernels, but the whole program's " : "",
                    why)));
    outcome.scope = {};
  };
  const std::string untraced = why_untraced(how);
  if (!all.missed.empty()) {
    show_wall_time("partial_trace", all.missed);
    return sum;
  }
  outcome.peak_device_bytes = peak_bytes_of(std::move(all.memory));
  if (busy_ns > 0) {
    outcome.samples[Timer::cupti] = {busy_ns};
    const std::uint64_t first_ns = std::ranges::min(all.work.busy, {}, &Busy::start_ns).start_ns;
    outcome.startup.setup_ns = static_cast<double>(std::max(first_ns, ran.start_ns) - ran.start_ns);
  } else if (selects && untraced.empty()) {
    if (!sum.broken_rule) sum.broken_rule = nothing_selected(all.work, outcome.scope);
  } else {
    show_wall_time("wall_only", untraced.empty() ? "no kernel or copy was seen" : untraced);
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
