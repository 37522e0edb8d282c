// harness run
#include <fmt/format.h>

#include <sstream>

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/status.hpp"
#include "report/views/documents.hpp"
#include "report/views/winners_document.hpp"
#include "run/job.hpp"
#include "run/revision.hpp"
#include "run/strategies/best.hpp"

namespace harness::cli {
namespace {

constexpr int kMostShards = 999'999;

std::optional<Shard> parse_shard(const std::string& text) {
  if (text.empty()) return std::nullopt;
  Shard shard;
  char slash = 0;
  std::istringstream words(text);
  if (!(words >> shard.index >> slash >> shard.count) || slash != '/' || !words.eof() ||
      shard.index < 1 || shard.index > shard.count || shard.count > kMostShards) {
    throw JobError("--shard: '{}' is not I/N with I from 1 to N", text);
  }
  return shard;
}

std::unique_ptr<Strategy> strategy_for(const std::vector<CaseSpec>& cases, const Policy& policy) {
  if (std::ranges::all_of(cases, [](const CaseSpec& spec) { return spec.best.empty(); }))
    return std::make_unique<UntilPrecise>(policy.precision);
  return std::make_unique<UntilWon>(policy);
}

int list_cases(const std::vector<CaseSpec>& cases) {
  std::string text;
  for (const CaseSpec& spec : cases) {
    text += fmt::format("{:<9} {}\n", name_of(spec.mode), printable(to_text(spec)));
  }
  emit(text + fmt::format("{} case{}\n", cases.size(), cases.size() == 1 ? "" : "s"));
  return 0;
}

}  // namespace

int run(const RunOptions& options) {
  catch_interrupts();
  const Selection& selection = options.selection;
  const Policy policy = policy_of(options.sampling);
  const std::optional<Shard> shard = parse_shard(options.shard);
  const std::vector<WorkloadConfig> workloads = workloads_of(selection);
  DeviceMonitor monitor(options.dry_run ? "cpu" : selection.device);
  SidePlan plan{{}, workloads, Catalog::everywhere(selection.plugin_dirs)};
  plan.catalog.compiling.dry_run = options.dry_run;
  // Only a compile must wait for the search for GPUs.
  BuiltSide built = build_side(
      std::move(plan), choice_of(selection),
      std::ranges::any_of(workloads, is_source) ? monitor.devices() : std::vector<Device>{});
  std::vector<CaseSpec>& cases = built.cases;
  if (options.dry_run) return list_cases(shard_of(std::move(cases), shard.value_or(Shard{})));

  // While the search for GPUs goes on.
  const std::optional<Revision> revision =
      revision_of(workloads.at(0).settings.config.parent_path());
  Result head = head_for(cases, monitor);
  head.label = options.label;
  head.revision = revision;
  head.shard = shard;
  head.not_run = built.not_run;
  Journal journal = options.output.empty()
                        ? Journal::named("results", stem_for(selection, head), options.resume)
                        : Journal::at(options.output);
  std::vector<Side> sides;
  sides.push_back({shard_of(std::move(cases), shard.value_or(Shard{})), built.targets,
                   std::move(journal), std::move(head)});
  const std::unique_ptr<Strategy> strategy = strategy_for(sides[0].cases, policy);
  Job job(std::move(sides), monitor, policy, *strategy);
  if (options.resume) job.resume();
  const Result result = std::move(job.run().front());

  Document document = with_winners(result_document(result), result);
  document.emplace_back(Line{"Result: " + job.path_of(0), 0, true});
  emit(document);
  if (!result.complete) throw JobError("interrupted; the same command with --resume runs the rest");
  return status_of(result);
}

}  // namespace harness::cli
