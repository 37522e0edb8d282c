// harness doctor
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/places.hpp"
#include "base/process/install.hpp"
#include "base/process/scratch.hpp"
#include "base/process/tool.hpp"
#include "base/variables.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "diagnose/machine.hpp"
#include "run/job.hpp"
#include "run/strategies/precision.hpp"
#include "target/compile/compiler.hpp"

namespace harness::cli {
namespace {

// A real job on the harness's own probe: one clean timed case, and a planted overrun.
Result self_test(DeviceMonitor& monitor) {
  const Scratch scratch;
  const auto workloads =
      parse_config(R"({"plugin": "probe", "modes": ["timing", "memcheck"], "timeout_s": 60,
                                          "mode_params": {"memcheck": {"overrun": true}}})",
                   "self-test");
  const BuiltSide built =
      build_side({{}, workloads, Catalog::only(helper_path("probe.so").parent_path())}, {}, {});
  Result head = head_for(built.cases, monitor);
  std::vector<Side> sides;
  sides.push_back({built.cases, built.targets, Journal::at(scratch.path() / "self-test.json"),
                   std::move(head)});
  return Job(std::move(sides), monitor, {.runs = 1, .budget_s = 0}, UntilPrecise(1)).run().front();
}

// Fills the toolkit's version and what came of compiling with it, where there is an nvcc.
void try_compiler(MachineFacts& facts) {
  if (!is_set("CUDACXX") && find_toolkit_program("nvcc").empty()) return;
  try {
    const Toolkit toolkit = default_toolkit();
    const std::string printed = run_tool({toolkit.nvcc, "--version"}, {}, {}, 10).output;
    if (const std::size_t at = printed.find("release "); at != std::string::npos) {
      facts.toolkit = printed.substr(at + 8, printed.find(',', at) - at - 8);
    }
    const Scratch scratch;  // a new folder, so that no cached build answers
    copy_file(shared_files() / "examples/twice/twice.cu", scratch.path() / "twice.cu");
    std::vector<int> gpus;
    for (const Device& gpu : facts.survey.gpus) gpus.push_back(gpu.architecture);
    const Recipe recipe{toolkit, gpus, scratch.path(), {"twice.cu"}, {}};
    facts.compile_error = first_error(Compiler(recipe).build({}).errors);
  } catch (const JobError& error) {
    facts.compile_error = error.what();
  }
}

}  // namespace

int doctor(const Words& plugin_dirs) {
  DeviceMonitor monitor("auto");
  const Catalog::Listing listing = Catalog::everywhere(plugin_dirs).list();
  MachineFacts facts{monitor.survey(), {}, variables_of_process(), listing.plugins,
                     listing.problems, {}};
  try_compiler(facts);
  if (facts.survey.error.empty()) facts.self_test = self_test(monitor);

  Document document;
  std::string topic;
  int problems = 0;
  for (const Remark& remark : examine(facts)) {
    if (remark.topic != topic) document.emplace_back(Heading{topic = remark.topic});
    document.emplace_back(Line{fmt::format("{}: {}", name_of(remark.level), remark.text), 1});
    problems += remark.level == Level::problem ? 1 : 0;
  }
  document.emplace_back(
      Heading{problems == 0 ? "No problems"
                            : fmt::format("{} problem{}", problems, problems == 1 ? "" : "s"),
              problems == 0 ? Tone::good : Tone::bad});
  emit(document);
  return problems == 0 ? 0 : 1;
}

}  // namespace harness::cli
