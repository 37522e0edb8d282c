// `code`. It reads the plugin's file and launches nothing, so it needs no GPU. Python has no such
// file, and its kernels are read as one launch loads them.
#include <fmt/format.h>

#include "base/error.hpp"
#include "cuda/cubin/tools.hpp"
#include "diagnose/codes.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

void launch_for_code(const DeviceJob& job, CaseRecord& record) {
  if (job.device.kind == DeviceKind::cpu)
    return job.end(record, diagnose("skipped", "Python's kernels are made as they run on a GPU"));
  const auto worker = job.start(record);
  const Answer<Ready> ready = worker->await_ready(start_deadline_s(record));
  if (!ready) return job.fail(record, ready.error());
  if (!ready->no_cupti.empty())
    return job.end(record,
                   diagnose("no_machine_code", ready->no_cupti, code_named("no_cupti").remedy));
  Answer<Outcome> outcome = worker->run(record.request(Step::once), record.spec().deadline_s());
  if (!outcome) return job.fail(record, outcome.error());
  if (!outcome->skipped.empty()) return job.end(record, diagnose("skipped", outcome->skipped));
  for (Kernel& kernel : outcome->kernels) {
    kernel.architecture = fmt::format("sm_{}", job.device.architecture);
    kernel.total_ns = kernel.min_ns = kernel.max_ns = 0;
  }
  record.close([&](Case& result) { result.kernels = std::move(outcome->kernels); });
  job.observer.on_news(record, outcome->libraries);
}

void read_code(const DeviceJob& job, CaseRecord& record) {
  job.observer.on_start(record);
  if (record.target().traits().interpreted) return launch_for_code(job, record);
  const PluginInfo& plugin = record.target().info();
  const std::vector<std::string>& built_for = plugin.build.architectures;
  if (std::ranges::none_of(built_for, [](const auto& name) { return name.starts_with("sm_"); })) {
    return job.end(record, built_for.empty()
                               ? diagnose("skipped", "the plugin has no device code")
                               : diagnose("no_machine_code", "the plugin has only PTX",
                                          "Build it for a real architecture, such as sm_90."));
  }
  std::vector<Kernel> kernels;
  try {
    kernels = kernels_in_plugin(plugin.path, record.spec().deadline_s());
  } catch (const JobError& error) {
    return job.end(record, diagnose("no_machine_code", error.what(),
                                    find_disassembler("cuobjdump").empty()
                                        ? kHowToGetDisassemblers
                                        : "Use a cuobjdump as new as the plugin's toolkit."));
  }
  record.close([&](Case& result) { result.kernels = std::move(kernels); });
  job.observer.on_news(record, {});
}

}  // namespace

void run_code(const DeviceJob& job, const Records& records) {
  for (CaseRecord* record : records) read_code(job, *record);
}

}  // namespace harness
