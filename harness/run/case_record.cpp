#include "run/case_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"
#include "diagnose/notes.hpp"
#include "protocol/timer_choice.hpp"
#include "result/launch_key.hpp"
#include "stats/centre.hpp"
#include "stats/clock.hpp"
#include "stats/estimate.hpp"

namespace harness {

CaseRecord::CaseRecord(const CaseSpec& spec, const Target& target, std::size_t side, int device,
                       const Policy& policy)
    : spec_(&spec), target_(&target), side_(side), policy_(&policy), plan_(target.known_plan()) {
  static_cast<CaseId&>(case_) = spec;
  case_.device = device;
  case_.baseline = spec.baseline;
  case_.mode_params = spec.mode_params;
  case_.best = spec.best;
  case_.files = spec.files;
  case_.compilation = spec.info->compilation;
  case_.command = target.command_of(spec.params);
  if (plan_) stage_ = Stage::checked;
}

bool CaseRecord::grant(const Demand& demand) {
  const bool afresh = demand.finalist > 0 && demand.finalist != demanded_.finalist;
  if (is_closed() || (!afresh && demand.runs <= demanded_.runs)) return false;
  demanded_ = {demand.runs, afresh ? demand.finalist : demanded_.finalist};
  return true;
}

Request CaseRecord::request(Step step) const {
  std::optional<Plan> plan = plan_;
  if (plan && runs_ > 0) {
    const Timing so_far = timing();
    plan->shown = so_far.timer;
    plan->samples_wanted = samples_wanted(so_far);
  }
  const bool poison = traits_of(spec_->mode).poisons;
  return {.step = step,
          .params = spec_->resolved_params(),
          .cache = spec_->cache,
          .load = spec_->load,
          .poison = poison,
          .second_launch = traits_of(spec_->mode).sanitizer && poison,
          .watchdog_s = spec_->settings->watchdog_s,
          .plan = plan,
          .vary = step == Step::vary ? inputs_.next() : InputPlan::Names{},
          .state = state_};
}

bool CaseRecord::retry(const Failure& failure, const Circumstances& circumstances) {
  const std::optional<std::string> reason = decide_retry(failure, circumstances, state_);
  if (!reason) return false;
  const Diagnosis cause = explain(retried_ = failure, {});
  case_.retries.push_back({std::string(name_of(failure.phase)), cause.code, *reason});
  if (failure.phase != Phase::other_values || circumstances.foreign_thread ||
      (circumstances.other_contexts && cause.code == "out_of_memory")) {
    return true;
  }
  if (inputs_.is_done()) {
    state_.no_new_values = true;
    unproved_ =
        diagnose(kWorkNotProved, "the workload failed on new input values: " + cause.message,
                 "Give a range of which every value is valid, or declare the input harness::fixed "
                 "(fixed= in Python).");
  } else {
    inputs_.add({Response::unsafe});
  }
  return true;
}

void CaseRecord::add(const Verification& verification) {
  if (!is_checked() || case_.metrics.empty()) case_.metrics = verification.metrics;
  if (doubt_.empty()) doubt_ = verification.doubt;
  case_.verified = doubt_.empty();
  keep_worst(case_.worst_error, verification.worst_error);
}

void CaseRecord::add(Step step, const Outcome& outcome, const Ready& ready) {
  if (state_.scratch == ScratchRule::doubted) return fail(retried_, {});
  if (!outcome.skipped.empty()) {
    return close([&](Case& result) { conclude(result, diagnose("skipped", outcome.skipped)); });
  }
  if (is_starting_afresh() && !outcome.samples.empty()) {
    case_.finalist = demanded_.finalist;
    case_.timing.reset();
    for (Kernel& kernel : case_.kernels) kernel.run_ns.clear();
    runs_ = 0;
  }
  if (outcome.verification) add(*outcome.verification);
  state_ = outcome.state;
  if (step == Step::first_check) inputs_ = InputPlan(state_.variable);
  if (outcome.late_change) inputs_.add(*outcome.late_change);
  state_.followed = inputs_.followed();
  if (step == Step::vary) return;
  for (const Diagnosis& note : outcome.notes) {
    if (note.code == kWorkNotProved) unproved_ = note;
  }
  if (case_.output_digest.empty()) case_.output_digest = state_.digest;
  repeatable_ = repeatable_ && !state_.varies && state_.digest == case_.output_digest;
  case_.work = outcome.work;
  case_.peak_device_bytes = std::max(case_.peak_device_bytes, outcome.peak_device_bytes);
  target_->add_run(case_, outcome, runs_);
  if (outcome.plan) plan_ = outcome.plan;
  no_cupti_ = ready.no_cupti;
  stage_ = std::max(stage_, Stage::checked);

  if (outcome.samples.empty()) return;
  if (!case_.timing) case_.timing.emplace();
  for (const auto& [timer, run] : outcome.samples) case_.timing->runs[timer].push_back(run);
  case_.timing->tick_ns.insert(outcome.tick_ns.begin(), outcome.tick_ns.end());
  for (const auto& [name, values] : outcome.series) {
    if (name == kClockMhz) {
      case_.timing->sm_clock_mhz.push_back(static_cast<int>(std::lround(mean_of(values).value)));
    } else {
      const double value = median(values);
      case_.timing->series[name].push_back(name.ends_with("_ns") ? std::round(value) : value);
    }
  }
  for (Kernel& kernel : case_.kernels) {
    const auto found = outcome.kernel_ns.find(launch_key_of(kernel));
    if (found == outcome.kernel_ns.end() || found->second.empty()) continue;
    kernel.run_ns.push_back(std::round(median(found->second)));
  }
  ++runs_;
}

void CaseRecord::add(const Reading& reading, int own_processes) {
  if (!case_.timing) return;
  Timing& timing = *case_.timing;
  std::vector<std::string> causes = reading.throttled;
  if (case_.load == Load::sustained) std::erase(causes, kPowerCap);
  if (reading.processes > own_processes) causes.emplace_back("another process on the GPU");
  if (reading.own_power_cap) power_capped_ = true;
  if (!causes.empty()) timing.disturbed_runs.push_back(runs_ - 1);
  for (const std::string& cause : causes) {
    if (!std::ranges::contains(timing.disturbances, cause)) {
      timing.disturbances.push_back(cause);
    }
  }
}

void CaseRecord::fail(const Failure& failure, const DiagnosisContext& context) {
  close([&](Case& result) {
    conclude(result, explain(failure, context));
    result.phase = name_of(failure.phase);
    result.backtrace = failure.backtrace;
    result.output = failure.output;
    if (failure.fault != Fault::leak) return;
    Finding& leak = result.findings.emplace_back();
    leak.kind = "leak";
    leak.message = result.diagnoses[0].message;
    leak.count = 1;
  });
}

void CaseRecord::close(const std::function<void(Case&)>& change) {
  stage_ = std::max(stage_, Stage::closed);
  if (change) change(case_);
}

void CaseRecord::resume(const Case& earlier, bool job_finished) {
  const int device = case_.device;
  case_ = earlier;
  case_.device = device;
  demanded_.finalist = earlier.finalist;
  if (earlier.timing) {
    runs_ = run_count(*earlier.timing);
  }
  // Until its job has finished, any case with rivals may be needed again.
  if (!earlier.timing || (case_.best.empty() ? runs_ >= policy_->runs : job_finished)) {
    stage_ = Stage::restored;
    std::erase_if(case_.diagnoses, [](const Diagnosis& each) { return each.code == "unfinished"; });
    return;
  }
  // The next run observes and probes it afresh.
  for (const Diagnosis& each : earlier.diagnoses) {
    if (each.code == "not_verified") doubt_ = each.message;
  }
  std::erase_if(case_.diagnoses,
                [](const Diagnosis& each) { return each.code != "partial_trace"; });
  if (case_.timing->runs.erase(Timer::blend) > 0) case_.timing->timer = Timer::wall;
  case_.timing->scaled_to_mhz = 0;
  repeatable_ = !earlier.output_digest.empty();
}

Timing CaseRecord::timing() const {
  Timing timing = *case_.timing;
  // A timer that some runs lack would not line up with the others.
  std::size_t most = 0;
  for (const auto& entry : timing.runs) {
    if (entry.first != Timer::cupti) most = std::max(most, entry.second.size());
  }
  std::erase_if(timing.runs, [&](const auto& entry) { return entry.second.size() < most; });
  if (plan_) {  // a resumed case has none until its next run, and keeps its timer
    timing.timer =
        choose_timer(timing.runs, *plan_, tracing_cost_ns(plan_->operations, case_.kernels));
  }
  std::erase_if(timing.tick_ns,
                [&](const auto& entry) { return !timing.runs.contains(entry.first); });
  return timing;
}

Case CaseRecord::result(const DiagnosisContext& context) const {
  Case result = case_;
  if (stage_ == Stage::restored || result.status != Status::ok) return result;
  if (!repeatable_) result.output_digest.clear();
  const auto note = [&](std::string_view code, std::string message) {
    result.diagnoses.push_back(diagnose(code, std::move(message)));
  };
  if (!result.verified && traits_of(result.mode).launches) note("not_verified", doubt_);
  result.followed = inputs_.with(Response::followed);
  result.prepared = inputs_.with(Response::prepared);
  if (result.timing && state_.launches.made > 0) result.launches = state_.launches;
  if (const auto unproved = unproved_ ? unproved_ : inputs_.doubt(); unproved && result.verified) {
    result.verified = false;
    result.diagnoses.push_back(*unproved);
  }
  if (result.timing) {
    result.timing = timing();
    allow_for_clock(*result.timing);
    summarize(*result.timing);
    if (result.startup && result.startup->first_launch_ns > 0)
      result.startup->steady_launch_ns = result.timing->time_ns;
  }
  for (Diagnosis& each : notes_on(result, context)) result.diagnoses.push_back(std::move(each));
  if (!no_cupti_.empty() && !traits_of(result.mode).sanitizer) {
    note("no_cupti", "nothing was traced, and events add 2 to 3 µs to each time: " + no_cupti_);
  }
  if (plan_ && plan_->escapes && !plan_->wall_only) {
    note("other_stream",
         "some work runs on a stream that is not joined to the given one, so events "
         "would miss it. The time shown covers every stream");
  }
  if (state_.late_threads && result.timing) {
    note("late_threads",
         "the launch returns while its threads are still at work. The time shown lasts until they "
         "have finished");
  }
  if (power_capped_ && result.load == Load::burst) {
    note("power_capped", "the workload took the card to its power limit, which lowers the clock");
  }
  if (result.timing && runs_ < runs_due()) {
    note("unfinished", fmt::format("only {} of {} runs were made", runs_, policy_->runs));
  } else if (result.timing && runs_ >= std::max(policy_->runs, 2) &&
             can_mislead(*result.timing, policy_->precision)) {
    note("noisy", fmt::format("the 95% interval was still wider than {:g}% when the budget ended",
                              kMisleadingWidth * policy_->precision * 100));
  }
  return result;
}

}  // namespace harness
