// The one place that decides whether a failure is the case's own, or the step is taken again.
#pragma once

#include <optional>
#include <string>

#include "protocol/messages.hpp"

namespace harness {

// What else was going on when a case failed.
struct Circumstances {
  bool foreign_thread = false;  // the thread that crashed had been left behind by another case
  bool other_contexts = false;  // other workers of the job held some of the GPU's memory
};

// Why the step is to be taken again, or nothing where the case fails. It changes `state`, so that
// the harness does not repeat what caused the failure. A wrong answer or a crash on the
// true inputs, with nothing spoiled or undone, is never retried.
std::optional<std::string> decide_retry(const Failure& failure, const Circumstances& circumstances,
                                        VerificationState& state);

}  // namespace harness
