#include "compare/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "compare/kernel_evidence.hpp"
#include "compare/times.hpp"
#include "stats/significance.hpp"

namespace harness {
namespace {

// A kernel with less of the total is reported, but fails nothing.
constexpr double kLeastShare = 0.01;
// The host is far less steady than the GPU, and it drifts between one job and the next.
constexpr double kWallMargin = 0.04;
// An undecided part that looks so much slower keeps the whole from being called the same.
constexpr double kSuspectRatio = 1.10;

// A case with the kernel's time alone, and the whole's disturbances. Nothing without each run's.
std::optional<Case> alone(const Geometries& kernel, const Timing& whole) {
  Runs runs(whole.runs.at(Timer::cupti).size(), Run{0});
  for (const Kernel* row : kernel) {
    if (row->run_ns.size() != runs.size()) return std::nullopt;
    for (std::size_t i = 0; i < runs.size(); ++i) runs[i][0] += std::max(row->run_ns[i], 0.0);
  }
  Case part;
  Timing& timing = part.timing.emplace();
  timing.timer = Timer::cupti;
  timing.runs[Timer::cupti] = std::move(runs);
  timing.disturbed_runs = whole.disturbed_runs;
  timing.disturbances = whole.disturbances;
  return part;
}

std::optional<Case> wall_alone(const Timing& whole) {
  if (!whole.runs.contains(Timer::wall)) return std::nullopt;
  Case part;
  part.timing.emplace().runs[Timer::wall] = whole.runs.at(Timer::wall);
  return part;
}

struct Trial {
  PartDiff part;
  std::optional<Case> before;
  std::optional<Case> after;
};

// Together, so that of many parts none is called changed by chance.
std::vector<PartDiff> judged(std::vector<Trial> trials, double threshold) {
  std::vector<Ratio*> ratios;
  for (Trial& trial : trials) {
    PartDiff& part = trial.part;
    if (trial.before && trial.after)
      part.ratio = ratio_of(*trial.before->timing, *trial.after->timing);
    if (part.ratio) ratios.push_back(&*part.ratio);
  }
  moderate(ratios);
  const double cutoff = significance_cutoff(ratios);
  std::vector<PartDiff> parts;
  for (auto& [part, before, after] : trials) {
    if (part.ratio) {
      CaseDiff pair;
      pair.before = &*before;
      pair.after = &*after;
      pair.ratio = part.ratio;
      pair.threshold = threshold;
      judge_times(pair, cutoff);
      part.verdict = pair.verdict;
      part.ratio = pair.ratio;
      part.old_ns = pair.ratio->old_ns;
      part.new_ns = pair.ratio->new_ns;
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

std::vector<PartDiff> kernels_of(const CaseDiff& pair) {
  std::vector<Trial> trials;
  for (const KernelPair& kernel : pair.kernel_pairs) {
    Trial& trial = trials.emplace_back();
    PartDiff& part = trial.part;
    part.name = kernel.label;
    part.old_ns = time_of(kernel.before);
    part.new_ns = time_of(kernel.after);
    part.old_calls = calls_of(kernel.before);
    part.new_calls = calls_of(kernel.after);
    part.code = code_change_of(kernel);
    part.verdict = kernel.is_whole()       ? Verdict::not_comparable
                   : kernel.before.empty() ? Verdict::added
                                           : Verdict::missing;
    part.decides = kernel.is_whole() &&
                   part.new_ns >= kLeastShare * std::min(pair.ratio->old_ns, pair.ratio->new_ns);
    if (!kernel.is_whole()) continue;
    part.evidence = changes_in(kernel);
    trial.before = alone(kernel.before, *pair.before->timing);
    trial.after = alone(kernel.after, *pair.after->timing);
  }
  std::vector<PartDiff> parts = judged(std::move(trials), pair.threshold);
  std::ranges::stable_sort(parts, std::greater{},
                           [](const PartDiff& it) { return std::abs(it.new_ns - it.old_ns); });
  return parts;
}

void weigh(const PartDiff& part, const std::string& subject, CaseDiff& pair) {
  if (!part.decides || !part.ratio) return;
  const bool suspect = part.verdict == Verdict::inconclusive &&
                       part.ratio->value >= kSuspectRatio &&
                       (pair.verdict == Verdict::same || pair.verdict == Verdict::faster);
  if (part.verdict != Verdict::slower && !suspect) return;
  pair.verdict = part.verdict;
  pair.evidence.push_back(fmt::format("{} {} slower: {} -> {}", subject, suspect ? "may be" : "is",
                                      time_text(part.old_ns), time_text(part.new_ns)));
}

}  // namespace

void judge_parts(CaseDiff& pair) {
  if (!pair.before->scope || !pair.after->scope || pair.ratio->timer != Timer::cupti) return;
  pair.kernels = kernels_of(pair);
  for (const PartDiff& kernel : pair.kernels) weigh(kernel, "kernel " + kernel.name, pair);

  Trial wall{{}, wall_alone(*pair.before->timing), wall_alone(*pair.after->timing)};
  if (!wall.before || !wall.after) return;
  wall.part.name = "wall time";
  wall.part.decides = true;
  pair.wall = judged({std::move(wall)}, pair.threshold + kWallMargin).front();
  weigh(*pair.wall, "the wall time", pair);
}

bool more_runs_may_decide_a_part(const CaseDiff& pair, int most_runs) {
  return std::ranges::any_of(pair.kernels, [&](const PartDiff& kernel) {
    CaseDiff part;
    part.after = pair.after;
    part.verdict = kernel.verdict;
    part.ratio = kernel.ratio;
    part.threshold = pair.threshold;
    return kernel.decides && more_runs_may_decide(part, most_runs);
  });
}

}  // namespace harness
