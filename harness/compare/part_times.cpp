#include "compare/part_times.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "compare/kernel_evidence.hpp"
#include "compare/times.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "stats/significance.hpp"

namespace harness {
namespace {

// The host is far less steady than the GPU, and it drifts between one job and the next.
constexpr double kWallMargin = 0.04;

// One part on one side.
struct PartRuns {
  std::vector<double> ns;  // in each run; empty where the file lacks them
  std::vector<double> calls;
  double usual_ns = 0;  // stands in for those
  std::int64_t usual_calls = 0;
};

PartRuns runs_of(const Geometries& kernel, std::size_t runs) {
  PartRuns part{std::vector<double>(runs), std::vector<double>(runs), time_of(kernel)};
  for (const Kernel* row : kernel) {
    if (row->run_ns.size() != runs) return {{}, {}, part.usual_ns, calls_of(kernel)};
    for (std::size_t i = 0; i < runs; ++i) {
      part.ns[i] += std::max(row->run_ns[i], 0.0);
      part.calls[i] +=
          row->run_calls.size() == runs ? row->run_calls[i] : static_cast<double>(row->calls);
    }
  }
  part.usual_calls = std::llround(std::clamp(median(part.calls), 0.0, 1e15));
  return part;
}

// With no `calls`: the same bytes may be copied in any number of pieces.
PartRuns runs_of(const Activity& copy, std::size_t runs) {
  return {copy.run_ns.size() == runs ? copy.run_ns : std::vector<double>(),
          {},
          copy.total_ns,
          copy.count};
}

// The runs whose mean is `total_ns`: those that the total's estimate kept, of all the runs or else
// of the undisturbed ones.
std::vector<bool> runs_in_total(const Timing& whole, double total_ns) {
  const std::vector<double> times = run_times(whole, Timer::cupti);
  const Estimate estimate = estimate_of(whole, Timer::cupti);
  std::vector<bool> kept(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    kept[i] = !std::ranges::contains(estimate.strays, times[i]) &&
              (std::abs(estimate.ns - total_ns) < 1 ||
               !std::ranges::contains(whole.disturbed_runs, static_cast<int>(i)));
  }
  return kept;
}

double time_in(const PartRuns& part, const std::vector<bool>& kept) {
  std::vector<double> times;
  for (const auto& [ns, counts] : std::views::zip(part.ns, kept)) {
    if (counts) times.push_back(ns);
  }
  return times.empty() ? part.usual_ns : mean_of(times).value;
}

// A case with the part's time alone, and the whole's disturbances.
Case case_of(const PartRuns& part, const Timing& whole, bool per_call) {
  Case alone;
  Timing& timing = alone.timing.emplace();
  timing.timer = Timer::cupti;
  timing.disturbances = whole.disturbances;
  Runs& runs = timing.runs[Timer::cupti];
  for (std::size_t i = 0; i < part.ns.size(); ++i) {
    if (per_call && part.calls[i] < 1) continue;
    if (std::ranges::contains(whole.disturbed_runs, static_cast<int>(i)))
      timing.disturbed_runs.push_back(static_cast<int>(runs.size()));
    runs.push_back({part.ns[i] / (per_call ? part.calls[i] : 1)});
  }
  return alone;
}

// Two cases to judge, and where the answer goes.
struct Trial {
  Case before;
  Case after;
  Verdict* verdict;
  std::optional<Ratio>* ratio;
};

// Together, so that of many parts none is called changed by chance.
void judge_together(const std::vector<Trial>& trials, double threshold) {
  std::vector<Ratio*> ratios;
  for (const Trial& trial : trials) {
    *trial.ratio = ratio_of(*trial.before.timing, *trial.after.timing);
    ratios.push_back(&trial.ratio->value());
  }
  moderate(ratios);
  const double cutoff = significance_cutoff(ratios);
  for (const Trial& trial : trials) {
    CaseDiff pair;
    pair.before = &trial.before;
    pair.after = &trial.after;
    pair.ratio = *trial.ratio;
    pair.threshold = threshold;
    judge_times(pair, cutoff);
    *trial.verdict = pair.verdict;
    *trial.ratio = pair.ratio;
  }
}

struct ListedPart {
  JudgedPart part;
  std::array<std::optional<PartRuns>, 2> sides{};
};

std::vector<ListedPart> list_parts(const CaseDiff& pair) {
  const std::array cases{pair.before, pair.after};
  const auto runs = [&](int side) { return cases[side]->timing->runs.at(Timer::cupti).size(); };
  std::vector<ListedPart> list;
  for (const KernelPair& kernel : pair.kernel_pairs) {
    auto& [part, sides] = list.emplace_back();
    part.kernel = &kernel;
    part.shown.name = kernel.label;
    part.shown.code = code_change_of(kernel);
    if (kernel.is_whole()) part.shown.evidence = changes_in(kernel);
    if (!kernel.before.empty()) sides[0] = runs_of(kernel.before, runs(0));
    if (!kernel.after.empty()) sides[1] = runs_of(kernel.after, runs(1));
  }
  std::map<std::string, ListedPart> copies;
  for (const int side : {0, 1}) {
    for (const Activity& copy : cases[side]->profile.value_or(Profile{}).copies)
      copies[copy.name].sides[side] = runs_of(copy, runs(side));
  }
  for (auto& [name, listed] : copies) {
    listed.part.shown.kind = PartDiff::Kind::copy;
    listed.part.shown.name = name;
    list.push_back(std::move(listed));
  }
  return list;
}

// Files of release 0.2.0 count overlapping kernels twice, and hold only the last run's copies.
void add_rest(const Ratio& total, std::vector<JudgedPart>& parts) {
  constexpr double kRounding = 1e-4;  // of the total
  PartDiff rest;
  rest.kind = PartDiff::Kind::rest;
  rest.name = "overlap and the rest";
  rest.verdict = Verdict::not_comparable;
  rest.old_ns = total.old_ns;
  rest.new_ns = total.new_ns;
  for (const JudgedPart& part : parts) {
    rest.old_ns -= part.shown.old_ns;
    rest.new_ns -= part.shown.new_ns;
  }
  if (std::abs(rest.old_ns) > kRounding * total.old_ns ||
      std::abs(rest.new_ns) > kRounding * total.new_ns)
    parts.push_back({rest});
}

// A first run fills caches, such as JIT's. Where it is much the slowest, it would hide a change.
Case wall_time_alone(const Timing& whole) {
  constexpr double kMuchSlower = 1.25;
  Case alone;
  Runs& runs = alone.timing.emplace().runs[Timer::wall] = whole.runs.at(Timer::wall);
  if (runs.size() >= 4 &&
      runs[0][0] > kMuchSlower * std::ranges::max(runs | std::views::drop(1))[0])
    runs.erase(runs.begin());
  return alone;
}

}  // namespace

std::vector<JudgedPart> parts_of(const CaseDiff& pair) {
  const Timing& was = *pair.before->timing;
  const Timing& is = *pair.after->timing;
  const std::vector<bool> old_runs = runs_in_total(was, pair.ratio->old_ns);
  const std::vector<bool> new_runs = runs_in_total(is, pair.ratio->new_ns);
  std::vector<ListedPart> list = list_parts(pair);
  std::vector<Trial> trials;
  for (auto& [part, sides] : list) {
    const PartRuns before = sides[0].value_or(PartRuns{});
    const PartRuns after = sides[1].value_or(PartRuns{});
    PartDiff& shown = part.shown;
    shown.old_ns = time_in(before, old_runs);
    shown.new_ns = time_in(after, new_runs);
    shown.old_calls = before.usual_calls;
    shown.new_calls = after.usual_calls;
    part.verdict_in_all = !sides[0]   ? Verdict::added
                          : !sides[1] ? Verdict::missing
                                      : Verdict::not_comparable;
    if (before.ns.empty() || after.ns.empty()) continue;
    trials.push_back({case_of(before, was, false), case_of(after, is, false), &part.verdict_in_all,
                      &part.ratio_in_all});
    shown.per_call = part.kernel != nullptr && shown.old_calls != shown.new_calls &&
                     std::min(shown.old_calls, shown.new_calls) > 0;
    if (shown.per_call)
      trials.push_back(
          {case_of(before, was, true), case_of(after, is, true), &shown.verdict, &shown.ratio});
  }
  judge_together(trials, pair.threshold);

  std::vector<JudgedPart> parts;
  for (ListedPart& listed : list) {
    JudgedPart& part = parts.emplace_back(std::move(listed.part));
    if (part.shown.per_call) continue;
    part.shown.verdict = part.verdict_in_all;
    part.shown.ratio = part.ratio_in_all;
  }
  add_rest(*pair.ratio, parts);
  std::ranges::stable_sort(parts, std::greater{},
                           [](const JudgedPart& it) { return std::abs(it.change_ns()); });
  return parts;
}

std::optional<PartDiff> wall_time_of(const CaseDiff& pair) {
  const Timing& was = *pair.before->timing;
  const Timing& is = *pair.after->timing;
  if (!was.runs.contains(Timer::wall) || !is.runs.contains(Timer::wall)) return std::nullopt;
  PartDiff wall;
  wall.kind = PartDiff::Kind::wall;
  wall.name = "wall time";
  judge_together({{wall_time_alone(was), wall_time_alone(is), &wall.verdict, &wall.ratio}},
                 pair.threshold + kWallMargin);
  wall.old_ns = wall.ratio->old_ns;
  wall.new_ns = wall.ratio->new_ns;
  return wall;
}

}  // namespace harness
