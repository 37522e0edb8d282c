#include "compare/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compare/environment.hpp"
#include "compare/evidence.hpp"
#include "compare/kernel_evidence.hpp"
#include "compare/match.hpp"
#include "compare/outcomes.hpp"
#include "compare/parts.hpp"
#include "compare/times.hpp"
#include "stats/centre.hpp"
#include "stats/significance.hpp"

namespace harness {
namespace {

// Two cards of one model have been seen to differ by over 1% on the same binary.
constexpr double kOtherCardMargin = 0.02;

Verdict judge_code(const std::vector<KernelPair>& pairs) {
  if (std::ranges::any_of(pairs, spills_more)) return Verdict::spills;
  const auto is_same = [](const auto& it) { return code_change_of(it) == CodeChange::identical; };
  return std::ranges::all_of(pairs, is_same) ? Verdict::same : Verdict::changed;
}

// Gives the pair a verdict, or else a ratio and a threshold to be judged by.
void compare_pair(const Diff& diff, CaseDiff& pair, double threshold) {
  const std::optional<Verdict> by_outcome = judge_outcomes(pair, *diff.after);
  if (by_outcome) pair.verdict = *by_outcome;
  if (pair.before == nullptr || pair.after == nullptr) return;
  const Case& before = *pair.before;
  const Case& after = *pair.after;
  pair.kernel_pairs = pair_kernels(before, after);
  const Device& was = diff.before->environment.devices[before.device];
  const Device& is = diff.after->environment.devices[after.device];
  const auto refuse = [&](const char* why) {
    if (by_outcome) return;
    pair.verdict = Verdict::not_comparable;
    pair.evidence.emplace_back(why);
  };
  if (was.kind != is.kind && traits_of(after.mode).launches)
    return refuse("one side ran on the CPU and the other on a GPU");

  for (std::string& line : evidence_between(before, after, pair.kernel_pairs)) {
    pair.evidence.push_back(std::move(line));
  }
  compare_outputs(pair);
  if (by_outcome) return;
  if (after.mode == Mode::code) {
    pair.verdict = judge_code(pair.kernel_pairs);
    return;
  }
  if (!after.verified && !has_diagnosis(after, kWorkNotProved)) {
    pair.evidence.emplace_back("not verified: the output was not checked");
  }
  if (!traits_of(after.mode).timed) return;
  if (before.cache != after.cache) return refuse("one side's cache was warm and the other's cold");
  if (before.load != after.load)
    return refuse("one side ran a burst and the other a sustained load");
  if (before.timing && after.timing) pair.ratio = ratio_of(*before.timing, *after.timing);
  if (!pair.ratio) return refuse("the sides have no timer in common");

  if (before.timing->timer != after.timing->timer) {
    pair.evidence.push_back(fmt::format("the sides show {} and {}, and were compared on {}",
                                        name_of(before.timing->timer), name_of(after.timing->timer),
                                        name_of(pair.ratio->timer)));
  }
  const bool same_card = was.name == is.name && was.uuid == is.uuid;
  pair.threshold = std::max(threshold + (same_card ? 0 : kOtherCardMargin),
                            pair.ratio->tick_ns / std::min(pair.ratio->old_ns, pair.ratio->new_ns));
}

void trace_to_kernels(CaseDiff& pair) {
  if ((pair.verdict != Verdict::slower && pair.verdict != Verdict::faster) || !pair.ratio ||
      pair.before->kernels.empty() || pair.after->kernels.empty()) {
    return;
  }
  const std::vector<std::string> lines =
      where_time_went(pair.kernel_pairs, pair.ratio->new_ns - pair.ratio->old_ns);
  pair.evidence.insert(pair.evidence.begin(), lines.begin(), lines.end());
}

void judge_all_times(Diff& diff) {
  std::vector<Ratio*> ratios;
  for (CaseDiff& pair : diff.cases) {
    if (pair.ratio) ratios.push_back(&*pair.ratio);
  }
  moderate(ratios);
  const double cutoff = significance_cutoff(ratios);
  std::vector<double> logs;
  for (CaseDiff& pair : diff.cases) {
    if (!pair.ratio) continue;
    judge_times(pair, cutoff);
    if (is_impossible(*pair.after)) {  // on both sides, or there would be no ratio
      if (pair.verdict == Verdict::faster) pair.verdict = Verdict::inconclusive;
      pair.evidence.emplace_back("the device cannot have done the work in either time");
    } else if (pair.verdict == Verdict::faster && !has_trusted_time(*pair.after)) {
      pair.verdict = Verdict::inconclusive;
      pair.evidence.emplace_back("the new launches are not proved to do the work");
    } else {
      trace_to_kernels(pair);
      judge_parts(pair);
      logs.push_back(std::log(pair.ratio->value));
    }
  }
  if (!logs.empty()) diff.mean_ratio = std::exp(mean_of(logs).value);
}

void decide_failures(Diff& diff, const DiffOptions& options) {
  const bool none_passed = std::ranges::count(diff.after->cases, Status::ok, &Case::status) == 0;
  for (CaseDiff& pair : diff.cases) {
    const auto count = [&](const std::string& fault, const std::string& also_waived_by = {}) {
      const bool waived =
          options.allowed.contains(fault) || options.allowed.contains(also_waived_by);
      ++(waived ? diff.waived : diff.failures)[fault];
      pair.fails = pair.fails || !waived;
    };
    const std::string verdict(name_of(pair.verdict));
    if (pair.output_changed) count(kOutputChanged);
    if (pair.verdict < Verdict::inconclusive ||
        (pair.verdict == Verdict::inconclusive && options.fail_on_inconclusive) ||
        (pair.verdict == Verdict::failing && options.needs_a_passing_case && none_passed)) {
      count(verdict);
    } else if (pair.verdict == Verdict::inconclusive && is_alarming(pair)) {
      count(verdict, "slower");
    }
  }
}

// A case that was checked on neither side, as when its tool is missing, shows nothing.
bool was_compared(const CaseDiff& pair) {
  return pair.before != nullptr && pair.after != nullptr &&
         pair.verdict != Verdict::not_comparable && pair.verdict != Verdict::skipped &&
         (pair.before->status != Status::not_checked || pair.after->status != Status::not_checked);
}

}  // namespace

Diff diff(const Result& before, const Result& after, const DiffOptions& options) {
  Diff made;
  made.before = &before;
  made.after = &after;
  match_cases(made);
  compare_environments(made);
  for (CaseDiff& pair : made.cases) compare_pair(made, pair, options.threshold);
  judge_all_times(made);

  // What an unfinished job did not reach may have got worse.
  if (!after.complete) made.exit_status = 2;
  decide_failures(made, options);
  if (!made.failures.empty()) made.exit_status = 1;
  if (std::ranges::none_of(made.cases, was_compared)) {
    made.notes.emplace_back("Nothing could be compared: no case ran comparably on both sides.");
    made.exit_status = 2;
  }
  std::stable_sort(made.cases.begin(), made.cases.end(), [](const CaseDiff& a, const CaseDiff& b) {
    return a.fails && (!b.fails || a.verdict < b.verdict);
  });
  return made;
}

}  // namespace harness
