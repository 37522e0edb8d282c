#include "run/retry.hpp"

#include <utility>

#include "diagnose/failure.hpp"

namespace harness {

std::optional<std::string> decide_retry(const Failure& failure, const Circumstances& circumstances,
                                        VerificationState& state) {
  if (circumstances.foreign_thread) return "a thread that another case had left behind crashed";
  if (circumstances.other_contexts && explain(failure, {}).code == "out_of_memory") {
    return "other workers held some of the GPU's memory";
  }
  if (failure.phase == Phase::proof && !std::exchange(state.no_trials, true)) {
    return "the harness had spoiled the output, to see the check fail";
  }
  if (failure.phase == Phase::other_values) return "the harness had given the inputs other values";
  // A rare fault would not come twice, and `CaseRecord` then fails the case after all.
  if (failure.phase == Phase::scratch_trial && state.scratch != ScratchRule::kept) {
    state.scratch =
        state.scratch == ScratchRule::restored ? ScratchRule::doubted : ScratchRule::kept;
    return "the harness had undone what the first launch left in scratch";
  }
  return std::nullopt;
}

}  // namespace harness
