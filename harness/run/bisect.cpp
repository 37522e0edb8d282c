#include "run/bisect.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/process/interrupt.hpp"
#include "compare/times.hpp"
#include "run/bisect_search.hpp"
#include "run/revision.hpp"
#include "target/compile/git.hpp"
#include "target/project.hpp"

namespace harness {

namespace fs = std::filesystem;

namespace {

// One run places a commit if the loss is so many times the noise between runs. Otherwise it gets
// two.
constexpr double kClearLoss = 8;
constexpr double kBudgetOfOneCommitS = 3;
// One commit is the cause if it has this share of the loss. Otherwise the candidates are the
// commits over which the share rises between the two levels below.
constexpr double kShareOfOneCause = 0.75;
constexpr double kFirstLevel = 0.15;
constexpr double kLastLevel = 0.85;

// A case that got slower, and for a command the kernel or wall time that shows it best.
struct Symptom {
  CaseId id;
  std::string part;
};

struct Loss {
  double size = 0;  // the logarithm of a ratio of times
  bool is_slower = false;
  double noise = 0;  // of one run, on the same scale
};

// A parameter that only one revision knows does not count.
bool is_same_case(const CaseId& a, const CaseId& b) {
  return part_of(a) == part_of(b) && a.env == b.env &&
         std::ranges::all_of(a.params, [&](const auto& param) {
           return !b.params.contains(param.first) || b.params.at(param.first) == param.second;
         });
}

std::vector<PartDiff> timed_parts_of(const CaseDiff& pair) {
  std::vector<PartDiff> parts = pair.parts;
  if (pair.wall) parts.push_back(*pair.wall);
  std::erase_if(parts, [](const PartDiff& part) { return !part.ratio; });
  return parts;
}

std::optional<Loss> loss_in(const Diff& diff, const Symptom& symptom) {
  for (const CaseDiff& pair : diff.cases) {
    if (!pair.ratio || !is_same_case(*pair.after, symptom.id)) continue;
    std::optional<Ratio> ratio = symptom.part.empty() ? pair.ratio : std::nullopt;
    for (const PartDiff& part : timed_parts_of(pair)) {
      if (part.name == symptom.part) ratio = part.ratio;
    }
    if (!ratio) return std::nullopt;
    return Loss{std::log(ratio->value), pair.verdict == Verdict::slower,
                std::sqrt(ratio->test.variance / ratio->test.weight)};
  }
  return std::nullopt;
}

// The largest loss first.
std::vector<Symptom> symptoms_in(const Diff& diff) {
  std::vector<Symptom> symptoms;
  for (const CaseDiff& pair : diff.cases) {
    if (pair.verdict != Verdict::slower || !pair.ratio) continue;
    Symptom& symptom = symptoms.emplace_back(Symptom{*pair.after, {}});
    if (pair.ratio->ci95 && (*pair.ratio->ci95)[0] > 1 + pair.threshold) continue;
    for (const PartDiff& part : timed_parts_of(pair)) {
      if (symptom.part.empty() && part.decides && part.verdict == Verdict::slower)
        symptom.part = part.name;
    }
  }
  std::ranges::stable_sort(symptoms, std::greater{}, [&](const Symptom& symptom) {
    return loss_in(diff, symptom).value().size;
  });
  return symptoms;
}

std::string why_untimed(const Diff& diff) {
  for (const CaseDiff& pair : diff.cases) {
    if (!pair.evidence.empty())
      return fmt::format("{}: {}", to_text(pair.either()), pair.evidence[0]);
  }
  return "no case has a time on both sides";
}

// The search along one line of commits.
class Bisector final : private CommitTrials {
 public:
  // With `symptoms`, no other cases are looked at.
  Bisector(const BisectRequest& request, DeviceMonitor& monitor, std::vector<Commit> line,
           std::vector<Symptom> symptoms)
      : request_(request),
        monitor_(monitor),
        line_(std::move(line)),
        symptoms_(std::move(symptoms)),
        search_(*this, line_.size(),
                has_own_build() ? project_builds_at_once() - 1 : compiles_at_once()) {}

  Bisection run() {
    // Spare cores compile commits that may be needed, but a project's build leaves none spare.
    search_.build_ends(has_own_build() ? 0 : std::max<std::size_t>(compiles_at_once(), 2) - 2);
    const Span whole = search_.whole();
    for (const bool careful : {false, true}) {
      if (careful) search_.become_careful();
      if (!ends_differ()) return conclude(Cause::none, {}, std::move(ends_));
      const Span span = search_.narrow(whole, 0.5);
      Comparison last = compare(span, symptoms_);
      if (holds_the_loss(last.diffs[0])) return conclude(cause_in(span), span, std::move(last));
    }
    const std::size_t before = search_.narrow(whole, kFirstLevel).before;
    const Span span{before, search_.narrow({before, whole.after}, kLastLevel).after};
    Comparison last = compare(span, symptoms_);
    const Loss loss = loss_in(last.diffs[0], symptoms_[0]).value_or(Loss{});
    const Cause cause = cause_in(span);
    if (loss.is_slower || (cause == Cause::spread && loss.size >= whole_loss_.size / 2))
      return conclude(cause, span, std::move(last));
    return conclude(Cause::unconfirmed, whole, std::move(ends_));
  }

  const std::vector<Symptom>& symptoms() const { return symptoms_; }

 private:
  // Compares them, and notes what got slower. A loss that was seen before stands while a new
  // comparison shows half of it, even with no verdict.
  bool ends_differ() {
    ends_ = compare(search_.whole(), symptoms_);
    const Diff& diff = ends_.diffs[0];
    if (!diff.mean_ratio) throw JobError("the two ends cannot be compared: {}", why_untimed(diff));
    std::vector<Symptom> symptoms = symptoms_in(diff);
    if (symptoms.empty() && whole_loss_.is_slower &&
        loss_in(diff, symptoms_[0]).value_or(Loss{}).size >= whole_loss_.size / 2) {
      return true;
    }
    symptoms_ = std::move(symptoms);
    if (!symptoms_.empty()) {
      whole_loss_ = loss_in(diff, symptoms_[0]).value();
      return true;
    }
    for (const CaseDiff& pair : diff.cases) {
      if (pair.verdict != Verdict::inconclusive || !is_alarming(pair)) continue;
      throw JobError(
          "{} looks {:.0f}% slower, but its times are too noisy to search; raise --budget or "
          "--runs, or use an idle machine",
          to_text(*pair.after), 100 * (pair.ratio.value().value - 1));
    }
    return false;
  }

  bool has_own_build() const {
    return std::ranges::any_of(request_.workloads,
                               [](const auto& each) { return !each.build.command.empty(); });
  }

  std::vector<std::optional<std::string>> build(const std::vector<std::size_t>& commits,
                                                Span needed) override {
    // Their folders can then be built in again.
    std::erase_if(sides_, [&](const auto& side) {
      return side.first != 0 && side.first + 1 != line_.size() &&
             (side.first < needed.before || side.first > needed.after);
    });
    fmt::print(stderr, "harness: building {} of {} revisions\n", commits.size(),
               needed.after - needed.before + 1);
    Words names;
    for (const std::size_t commit : commits) names.push_back("git:" + line_[commit].hash);
    auto built =
        build_sides(plan_sides(names, request_.workloads), request_.choice, monitor_.devices());
    std::vector<std::optional<std::string>> identities;
    for (const auto& [commit, side] : std::views::zip(commits, built)) {
      if (side) {
        identities.emplace_back(identity_of(*side));
        sides_[commit] = std::move(*side);
        built_.insert(commit);
      } else {
        identities.emplace_back();
        skipped_[commit] = side.error();
      }
    }
    return identities;
  }

  // With only the cases of `symptoms`, if there are any.
  BuiltSide side_of(std::size_t commit, const std::vector<Symptom>& symptoms) {
    if (!sides_.contains(commit) && !skipped_.contains(commit)) build({commit}, search_.whole());
    if (!sides_.contains(commit)) throw JobError("{}", skipped_.at(commit));
    BuiltSide side = sides_.at(commit);
    std::erase_if(side.cases, [&](const CaseSpec& spec) {
      return !symptoms.empty() && std::ranges::none_of(symptoms, [&](const Symptom& symptom) {
        return is_same_case(spec, symptom.id);
      });
    });
    timed_.insert(commit);
    return side;
  }

  Comparison time(const std::vector<BuiltSide>& sides, const Policy& policy, double threshold) {
    Comparison made =
        compare_sides(sides, monitor_,
                      {policy,
                       {threshold, request_.judging.allowed, request_.judging.fail_on_inconclusive},
                       [](const std::string&, const Result&) { return Journal::at("/dev/null"); }});
    if (!made.results[0].complete) throw Interrupted{};
    return made;
  }

  Comparison compare(Span span, const std::vector<Symptom>& symptoms) {
    fmt::print(stderr, "harness: comparing {:.10} with {:.10}\n", line_[span.before].hash,
               line_[span.after].hash);
    return time({side_of(span.before, symptoms), side_of(span.after, symptoms)}, request_.policy,
                request_.judging.threshold);
  }

  // With the level as the threshold, further runs go on until the commit is above or below it.
  std::optional<double> share_of(std::size_t commit, std::optional<double> level) override {
    std::vector<BuiltSide> sides{side_of(commit, {symptoms_[0]})};
    if (sides[0].cases.empty()) {
      skipped_[commit] = "it lacks the case";
      return std::nullopt;
    }
    Policy policy{whole_loss_.size > kClearLoss * whole_loss_.noise ? 1 : 2, 1, 0};
    if (level) {
      sides.insert(sides.begin(), side_of(0, {symptoms_[0]}));
      policy = {request_.policy.runs, 1, request_.policy.budget_s.value_or(kBudgetOfOneCommitS)};
    }
    const Comparison made = time(sides, policy, std::expm1(level.value_or(0) * whole_loss_.size));
    const Diff against_good =
        diff(level ? made.results[0] : ends_.results[0], made.results.back(), {});
    if (const auto loss = loss_in(against_good, symptoms_[0])) {
      const double share = loss->size / whole_loss_.size;
      fmt::print(stderr, "harness: {:.10} has {}% of the loss\n", line_[commit].hash,
                 std::lround(100 * share));
      return share;
    }
    skipped_[commit] = why_untimed(against_good);
    return std::nullopt;
  }

  bool holds_the_loss(const Diff& diff) const {
    const Loss loss = loss_in(diff, symptoms_[0]).value_or(Loss{});
    return loss.is_slower &&
           whole_loss_.size - loss.size <= std::max((1 - kShareOfOneCause) * whole_loss_.size,
                                                    std::log1p(request_.judging.threshold));
  }

  Cause cause_in(Span span) const {
    for (std::size_t commit = span.before + 1; commit < span.after; ++commit) {
      if (!search_.is_skipped(commit)) return Cause::spread;
    }
    return span.after == span.before + 1 ? Cause::one_commit : Cause::among_skipped;
  }

  Bisection conclude(Cause cause, Span span, Comparison last) const {
    Bisection found;
    found.cause = cause;
    for (std::size_t commit = span.before; commit < span.after;)
      found.candidates.push_back(line_[++commit]);
    for (const auto& [commit, reason] : skipped_) found.skipped.push_back({line_[commit], reason});
    for (const Symptom& symptom : symptoms_) {
      const Loss loss = loss_in(last.diffs[0], symptom).value_or(Loss{});
      if (&symptom == symptoms_.data()) {
        found.slowed =
            to_text(symptom.id) + (symptom.part.empty() ? "" : " (" + symptom.part + ")");
        found.whole_ratio = std::exp(whole_loss_.size);
        found.last_ratio = std::exp(loss.size);
      } else if (!loss.is_slower) {
        found.unexplained.push_back(to_text(symptom.id));
      }
    }
    found.commits = line_.size() - 1;
    found.built = built_.size();
    found.timed = timed_.size();
    found.last = std::move(last);
    return found;
  }

  const BisectRequest& request_;
  DeviceMonitor& monitor_;
  std::vector<Commit> line_;
  std::vector<Symptom> symptoms_;
  BisectSearch search_;
  std::map<std::size_t, BuiltSide> sides_;
  std::map<std::size_t, std::string> skipped_;  // with the reason
  std::set<std::size_t> built_;
  std::set<std::size_t> timed_;
  Comparison ends_;
  Loss whole_loss_;
};

// Where the cause is a merge, the search goes on in the branch that it brought. The merge stays the
// answer unless one commit there has most of its loss.
Bisection bisect_line(const BisectRequest& request, DeviceMonitor& monitor, const fs::path& top,
                      const std::string& good, const std::string& bad,
                      std::vector<Symptom> symptoms) {
  std::optional<Bisector> bisector(std::in_place, request, monitor, line_of_commits(top, good, bad),
                                   std::move(symptoms));
  Bisection found = bisector->run();
  if (found.cause != Cause::one_commit) return found;
  symptoms = {bisector->symptoms()[0]};
  bisector.reset();
  const Commit merge = found.candidates[0];
  const std::string before = found.last.results[0].revision.value().commit;
  for (const std::string& parent : pieces_of(run_git(top, {"rev-parse", merge.hash + "^@"}))) {
    const auto fork = run_git(top, {"merge-base", before, parent});
    if (!fork || pieces_of(fork).at(0) == parent) continue;
    try {
      Bisection inner = bisect_line(request, monitor, top, pieces_of(fork).at(0), parent, symptoms);
      if (inner.cause != Cause::one_commit ||
          std::log(inner.last_ratio) < std::log(found.last_ratio) / 2)
        continue;
      inner.merged_by = merge;
      inner.whole_ratio = found.whole_ratio;
      inner.unexplained = found.unexplained;
      inner.skipped.insert(inner.skipped.end(), found.skipped.begin(), found.skipped.end());
      inner.commits += found.commits;
      inner.built += found.built;
      inner.timed += found.timed;
      return inner;
    } catch (const JobError& error) {
      found.skipped.push_back({{parent, "the merged branch"}, error.what()});
    }
  }
  return found;
}

}  // namespace

Bisection bisect(const BisectRequest& request, const std::string& good, const std::string& bad,
                 DeviceMonitor& monitor) {
  monitor.keep_for_further_jobs();
  const fs::path top = top_of_repository(folder_of(request.workloads.at(0)));
  return bisect_line(request, monitor, top, good, bad, {});
}

}  // namespace harness
