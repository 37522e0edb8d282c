// The harness's side of the libraries in helpers/inject: how they get into a command, and what
// they leave in `folder`.
#pragma once

#include "target/execution.hpp"
#include "target/target.hpp"

namespace harness {

// Whether a profiler has claimed the place that the tracer needs.
bool has_foreign_injection(const Variables& variables);

// None where nothing can be traced.
Variables tracer_variables(const Start& how, const std::filesystem::path& folder,
                           const std::string& range, bool cubins);

// Whether a process uses the GPU without the tracer, as one does whose environment was emptied.
bool escapes_tracer(pid_t pid);

struct TraceRules {
  Scope scope{};
  double watchdog_s = 0;  // for any kernel, in the scope or not
  bool escaped = false;   // `escapes_tracer` held for a process
};

// It always has an outcome, which has a time from CUPTI only if every kernel was seen, and it may
// have a CUDA error as its failure.
struct TracedRun : Traced {
  std::optional<Failure> broken_rule;  // a kernel ran too long, or the scope selects nothing
};

// One run, summed over its processes.
TracedRun read_traces(const Start& how, const std::filesystem::path& folder, const Execution& ran,
                      const TraceRules& rules);

Variables witness_variables(const std::filesystem::path& folder);

// The sanitizer that was seen inside any of the processes, or nothing.
std::string witnessed_tool(const std::filesystem::path& folder);

}  // namespace harness
