// `code`. It reads the plugin's file and launches nothing, so it needs no GPU.
#include <fmt/format.h>

#include "base/error.hpp"
#include "cuda/cubin/tools.hpp"
#include "diagnose/codes.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

void read_code(const DeviceJob& job, CaseRecord& record) {
  job.observer.on_start(record);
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
