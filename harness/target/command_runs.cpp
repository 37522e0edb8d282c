// What one more run of a command adds to its case, beside the samples.
#include "target/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/units.hpp"
#include "diagnose/codes.hpp"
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
    // The runtime's and the libraries' code is read in the first run only.
    if (!kernel.code_hash.empty()) continue;
    const auto known = std::ranges::find(result.kernels, kernel.name, &Kernel::name);
    if (known != result.kernels.end()) kernel.code_hash = known->code_hash;
  }
  run.profile = outcome.profile;
  if (run.profile) {
    for (Activity& copy : run.profile->copies) copy.run_ns = {copy.total_ns};
  }
  append_runs(result, earlier_runs, run, 1);
  if (result.profile) {
    for (Activity& copy : result.profile->copies) copy.total_ns = std::round(median(copy.run_ns));
  }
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

// A program that finds its work done, as make does, would otherwise be timed doing nothing.
std::optional<Diagnosis> first_run_differs(const Case& result, const Outcome& latest) {
  constexpr double kFactor = 3;
  if (!result.timing) return std::nullopt;
  for (const auto& [timer, least_ns] : {std::pair{Timer::wall, 100e6}, {Timer::cupti, 1e6}}) {
    if (!result.timing->runs.contains(timer)) continue;
    const Runs& runs = result.timing->runs.at(timer);
    std::vector<double> later{latest.samples.contains(timer) ? latest.samples.at(timer)[0] : 0};
    for (const Run& run : runs | std::views::drop(1)) later.push_back(run[0]);
    const double jit_ns = timer == Timer::wall ? result.startup.value_or(Startup{}).jit_ns : 0;
    if (runs[0][0] - jit_ns < kFactor * median(later) + least_ns) continue;
    return diagnose(
        "first_run_differs",
        fmt::format("the first run took {} {}, and the later ones {}, so they did other work",
                    time_text(runs[0][0]), timer == Timer::wall ? "in all" : "on the GPU",
                    time_text(median(later))));
  }
  return std::nullopt;
}

}  // namespace

void CommandTarget::add_run(Case& result, const Outcome& outcome, int earlier_runs) const {
  result.scope = outcome.scope;
  add_parts(result, outcome, earlier_runs);
  add_startup(result.startup, outcome.startup);
  if (result.handled_api_errors.empty()) result.handled_api_errors = outcome.handled_api_errors;
  result.peak_device_bytes = std::max(result.peak_device_bytes, outcome.peak_device_bytes);

  // These two describe the case as of its latest run.
  std::erase_if(result.diagnoses, [](const Diagnosis& note) {
    return note.code == "one_long_call" || note.code == "first_run_differs";
  });
  if (auto note = first_run_differs(result, outcome)) result.diagnoses.push_back(std::move(*note));
  for (const Diagnosis& note : outcome.notes) {
    if (!has_diagnosis(result, note.code)) result.diagnoses.push_back(note);
  }
}

}  // namespace harness
