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
// the harness does not repeat what caused the failure, and no reason serves twice in a row.
std::optional<std::string> decide_retry(const Failure& failure, const Circumstances& circumstances,
                                        Proof& state);

}  // namespace harness
