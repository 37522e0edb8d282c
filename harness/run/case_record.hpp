// What is known so far of one case on one device, and the result that it adds up to.
#pragma once

#include <functional>

#include "config/expand.hpp"
#include "diagnose/context.hpp"
#include "protocol/policy.hpp"
#include "run/input_plan.hpp"
#include "run/retry.hpp"
#include "run/strategy.hpp"
#include "target/target.hpp"

namespace harness {

class CaseRecord {
 public:
  // `side` is which build of the targets it belongs to, under `harness ab`.
  CaseRecord(const CaseSpec& spec, const Target& target, std::size_t side, int device,
             const Policy& policy);

  const CaseSpec& spec() const { return *spec_; }
  const Target& target() const { return *target_; }
  std::size_t side() const { return side_; }
  int device() const { return case_.device; }
  int runs() const { return runs_; }
  // From the start of the job. In a sweep with `best`, the strategy grants any beyond the first.
  int runs_due() const {
    return traits_of(spec_->mode).timed && spec_->best.empty() ? policy_->runs : 1;
  }
  int runs_owed() const {
    return std::max(runs_due(), demanded_.runs) - (is_starting_afresh() ? 0 : runs_);
  }
  // Returns whether that is more than it was owed.
  bool grant(const Demand& demand);
  bool is_checked() const { return stage_ >= Stage::checked; }
  bool is_closed() const { return stage_ >= Stage::closed; }
  const std::optional<Plan>& plan() const { return plan_; }
  const VerificationState& state() const { return state_; }
  double last_run_s = 0;

  bool has_inputs_to_vary() const { return !is_closed() && !inputs_.is_done(); }

  Request request(Step step) const;
  void add(Step step, const Outcome& outcome, const Ready& ready);
  // Whether to take the step again, as `decide_retry` has it. The result records that it was.
  bool retry(const Failure& failure, const Circumstances& circumstances = {});
  // Of the run just added. `own_processes` of the reading's are the harness's.
  void add(const Reading& reading, int own_processes);
  void fail(const Failure& failure, const DiagnosisContext& context);
  void close(const std::function<void(Case&)>& change = {});

  // Takes up a case from an earlier, unfinished job.
  void resume(const Case& earlier, bool job_finished = false);

  bool has_result() const { return is_closed() || runs_ > 0; }
  Case result(const DiagnosisContext& context) const;

 private:
  enum class Stage {
    unseen,    // no launch of it has been seen
    checked,   // a first launch has passed, and runs may follow
    closed,    // nothing more will be run: it failed, was skipped, or is of a mode with one run
    restored,  // closed by an earlier job, whose result stands as it is
  };

  void add(const Verification& verification);
  Timing timing() const;
  bool is_starting_afresh() const { return demanded_.finalist != case_.finalist; }

  const CaseSpec* spec_;
  const Target* target_;
  std::size_t side_;
  const Policy* policy_;
  Case case_;  // its timing holds every timer's runs, with none chosen yet
  int runs_ = 0;
  Demand demanded_;
  Stage stage_ = Stage::unseen;
  std::optional<Plan> plan_;
  VerificationState state_;
  InputPlan inputs_;
  std::optional<Diagnosis> unproved_;  // by the ratio
  Failure retried_;                    // the latest
  bool repeatable_ = true;
  bool power_capped_ = false;
  std::string doubt_;
  std::string no_cupti_;
};

}  // namespace harness
