// What one more run of a command adds to its case, beside the samples.
#include "target/command.hpp"

#include <algorithm>
#include <cmath>

#include "result/launch_key.hpp"
#include "stats/centre.hpp"

namespace harness {
namespace {

void add_parts(Case& result, const Outcome& outcome, int earlier_runs) {
  Case run;
  run.kernels = outcome.kernels;
  for (Kernel& kernel : run.kernels) {
    kernel.run_ns = {kernel.total_ns};
    kernel.run_calls = {static_cast<double>(kernel.calls)};
    // Most code is read in the first run only.
    if (!kernel.code_hash.empty()) continue;
    const auto known = std::ranges::find(result.kernels, kernel.name, &Kernel::name);
    if (known != result.kernels.end()) kernel.code_hash = known->code_hash;
  }
  append_runs(result, earlier_runs, run, 1);
  for (Kernel& kernel : result.kernels) kernel.total_ns = std::round(median(kernel.run_ns));
  std::ranges::stable_sort(result.kernels, std::greater{}, &Kernel::total_ns);
}

// The first run fills the JIT cache, and the others find it warm.
void add_startup(std::optional<Startup>& startup, const Startup& now) {
  if (!startup) {
    if (now.setup_ns > 0 || now.jit_ns > 0) startup = now;
    return;
  }
  startup->jit_warm_ns = now.jit_ns;
  if (now.setup_ns > 0) startup->setup_ns = std::min(startup->setup_ns, now.setup_ns);
}

}  // namespace

void CommandTarget::add_run(Case& result, const Outcome& outcome, int earlier_runs) const {
  result.scope = outcome.scope;
  add_parts(result, outcome, earlier_runs);
  add_startup(result.startup, outcome.startup);
  if (result.handled_api_errors.empty()) result.handled_api_errors = outcome.handled_api_errors;
  for (const Diagnosis& note : outcome.notes) {
    if (!has_diagnosis(result, note.code)) result.diagnoses.push_back(note);
  }
}

}  // namespace harness
