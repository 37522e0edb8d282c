#include "compare/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "compare/kernel_evidence.hpp"
#include "compare/part_times.hpp"
#include "compare/times.hpp"
#include "result/scope.hpp"

namespace harness {
namespace {

// A part with less of the total is only listed.
constexpr double kLeastShare = 0.01;

bool is_change(Verdict verdict) { return verdict == Verdict::slower || verdict == Verdict::faster; }

bool is_large(const PartDiff& part, const Ratio& total) {
  return std::max(part.old_ns, part.new_ns) >= kLeastShare * std::min(total.old_ns, total.new_ns);
}

// The change in a ratio's time that its whole interval vouches for.
double sure_change_ns(const Ratio& ratio) {
  const Interval interval = ratio.ci95.value_or(Interval{1, 1});
  return ratio.old_ns * (std::clamp(1.0, interval[0], interval[1]) - 1);
}

std::optional<Verdict> verdict_on(double change_ns, const CaseDiff& pair) {
  if (std::abs(change_ns) <= pair.threshold * pair.ratio->old_ns) return std::nullopt;
  return change_ns > 0 ? Verdict::slower : Verdict::faster;
}

double most_threads(const Geometries& kernel) {
  double threads = 0;
  for (const Kernel* row : kernel)
    threads = std::max(threads, volume_of(row->grid) * volume_of(row->block));
  return threads;
}

// Whether a kernel's count made up for a change in the time of each call, as it does in a loop that
// runs for a fixed time. Where the launches' size moved with their time, the same work may only
// have been cut into other pieces.
bool fills_fixed_time(const JudgedPart& part) {
  constexpr double kMostDrift = 0.05;
  const PartDiff& shown = part.shown;
  if (!shown.per_call || !is_change(shown.verdict)) return false;
  const double each = std::log(shown.ratio->value);
  const double growth = most_threads(part.kernel->after) - most_threads(part.kernel->before);
  return growth * each <= 0 &&
         std::abs(std::log(part.ratio_in_all->value)) < std::min(kMostDrift, std::abs(each) / 4);
}

// The total as it would be with the old side's count of calls in such loops.
std::optional<Verdict> verdict_at_equal_calls(const std::vector<JudgedPart>& parts,
                                              const CaseDiff& pair) {
  if (std::ranges::none_of(parts, fills_fixed_time)) return std::nullopt;
  double change_ns = pair.ratio->new_ns - pair.ratio->old_ns;
  double of_calls_ns = 0;
  for (const JudgedPart& part : parts) {
    if (!fills_fixed_time(part)) continue;
    change_ns -= part.change_ns();
    of_calls_ns += static_cast<double>(part.shown.old_calls) * sure_change_ns(*part.shown.ratio);
  }
  const std::optional<Verdict> verdict = verdict_on(of_calls_ns, pair);
  return verdict == verdict_on(change_ns + of_calls_ns, pair) ? verdict : std::nullopt;
}

// The total without the parts that are too noisy to judge, if the whole points the same way.
std::optional<Verdict> verdict_of_steady_parts(const std::vector<JudgedPart>& parts,
                                               const CaseDiff& pair) {
  if (std::ranges::none_of(parts, is_change, &JudgedPart::verdict_in_all)) return std::nullopt;
  double change_ns = 0;
  for (const JudgedPart& part : parts) {
    if (is_change(part.verdict_in_all)) {
      change_ns += sure_change_ns(*part.ratio_in_all);
    } else if (part.verdict_in_all == Verdict::added || part.verdict_in_all == Verdict::missing) {
      change_ns += part.change_ns();
    }
  }
  return change_ns * (pair.ratio->value - 1) > 0 ? verdict_on(change_ns, pair) : std::nullopt;
}

std::string subject_of(const PartDiff& part) {
  if (part.kind == PartDiff::Kind::kernel) return "kernel " + part.name;
  return part.kind == PartDiff::Kind::copy ? fmt::format("copies ({})", part.name) : part.name;
}

std::string times_of(const JudgedPart& part) {
  const PartDiff& shown = part.shown;
  const auto time = [](double ns) { return ns == 0 ? "none" : time_text(ns); };
  if (!shown.per_call) {
    return fmt::format("{} -> {}{}", time(shown.old_ns), time(shown.new_ns),
                       part.kernel == nullptr ? "" : code_text(*part.kernel));
  }
  return fmt::format("{} calls of {} -> {} of {}{}", shown.old_calls, time(shown.ratio->old_ns),
                     shown.new_calls, time(shown.ratio->new_ns),
                     shown.code == CodeChange::changed ? "; its code changed" : "");
}

// The parts that hold most of a change in the total, and the large ones that surely changed.
std::vector<std::string> explanation(const std::vector<JudgedPart>& parts, const CaseDiff& pair,
                                     bool total_changed) {
  constexpr double kNotable = 0.1;  // of the change
  constexpr std::size_t kMost = 5;
  const double change_ns = pair.ratio->new_ns - pair.ratio->old_ns;
  std::vector<std::string> lines;
  for (const JudgedPart& part : parts) {
    const PartDiff& shown = part.shown;
    if (lines.size() == kMost || shown.kind == PartDiff::Kind::rest) continue;
    if (total_changed && part.change_ns() / change_ns >= kNotable && !fills_fixed_time(part)) {
      lines.push_back(fmt::format("{} {} {}: {}", time_text(std::abs(part.change_ns())),
                                  change_ns > 0 ? "went to" : "was saved in", subject_of(shown),
                                  times_of(part)));
    } else if (is_change(shown.verdict) && is_large(shown, *pair.ratio)) {
      lines.push_back(fmt::format("{} is {}{}: {}", subject_of(shown), name_of(shown.verdict),
                                  shown.per_call ? " for each call" : "", times_of(part)));
    }
  }
  return lines;
}

// What the GPU's time cannot show: work on the host, and the gaps between kernels.
void judge_wall_time(CaseDiff& pair, std::vector<std::string>& lines) {
  constexpr double kSuspectRatio = 1.10;
  PartDiff& wall = *pair.wall;
  const bool suspect = wall.verdict == Verdict::inconclusive &&
                       wall.ratio->value >= kSuspectRatio &&
                       (pair.verdict == Verdict::same || pair.verdict == Verdict::faster);
  if (wall.verdict != Verdict::slower && !suspect) return;
  pair.verdict = wall.verdict;
  wall.decides = true;
  lines.push_back(fmt::format("the wall time {} slower: {} -> {}", suspect ? "may be" : "is",
                              time_text(wall.old_ns), time_text(wall.new_ns)));
  const double old_jit_ns = pair.before->startup.value_or(Startup{}).jit_warm_ns;
  const double new_jit_ns = pair.after->startup.value_or(Startup{}).jit_warm_ns;
  if (new_jit_ns - old_jit_ns < (wall.new_ns - wall.old_ns) / 4) return;
  lines.push_back(fmt::format("{} went to JIT compilation, in each run after the first: {} -> {}",
                              time_text(new_jit_ns - old_jit_ns),
                              old_jit_ns == 0 ? "none" : time_text(old_jit_ns),
                              time_text(new_jit_ns)));
}

}  // namespace

void judge_parts(CaseDiff& pair) {
  if (!pair.before->scope || !pair.after->scope || pair.ratio->timer != Timer::cupti) return;
  const Verdict of_total = pair.verdict;
  std::vector<std::string> lines;
  if (pair.before->scope != pair.after->scope) {
    pair.verdict = Verdict::not_comparable;
    lines.push_back(fmt::format("the old side times {}, and the new side {}",
                                to_text(*pair.before->scope), to_text(*pair.after->scope)));
  } else {
    std::vector<JudgedPart> parts = parts_of(pair);
    lines = explanation(parts, pair, is_change(of_total));
    if (const auto at_equal_calls = verdict_at_equal_calls(parts, pair)) {
      pair.verdict = *at_equal_calls;
      for (JudgedPart& part : parts) part.shown.decides = fills_fixed_time(part);
      lines.emplace_back(
          "judged at equal calls, since the program seems to repeat its work for a fixed time");
    } else if (const auto steady = verdict_of_steady_parts(parts, pair);
               steady && of_total == Verdict::inconclusive) {
      pair.verdict = *steady;
      for (JudgedPart& part : parts) part.shown.decides = part.verdict_in_all == *steady;
      lines.emplace_back("judged without the parts that are too noisy for a verdict");
    }
    for (const JudgedPart& part : parts) pair.parts.push_back(part.shown);
    if (*pair.after->scope == Scope{}) pair.wall = wall_time_of(pair);
    if (pair.wall) judge_wall_time(pair, lines);
  }
  if (of_total == Verdict::inconclusive && pair.verdict != of_total)
    std::erase_if(pair.evidence,
                  [](const std::string& advice) { return advice.contains("would settle it"); });
  pair.evidence.insert(pair.evidence.begin(), lines.begin(), lines.end());
}

bool more_runs_may_decide_a_part(const CaseDiff& pair, int most_runs) {
  return std::ranges::any_of(pair.parts, [&](const PartDiff& part) {
    CaseDiff alone;
    alone.after = pair.after;
    alone.verdict = part.verdict;
    alone.ratio = part.ratio;
    alone.threshold = pair.threshold;
    return part.kind == PartDiff::Kind::kernel && is_large(part, *pair.ratio) &&
           more_runs_may_decide(alone, most_runs);
  });
}

}  // namespace harness
