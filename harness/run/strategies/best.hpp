// For sweeps with `best`: runs go to the cases that may still win, and the two that lead at the end
// are measured afresh. Every other case is run until it is precise.
#pragma once

#include "protocol/policy.hpp"
#include "run/strategies/precision.hpp"

namespace harness {

class UntilWon final : public Strategy {
 public:
  explicit UntilWon(const Policy& policy) : others_(policy.precision), runs_(policy.runs) {}
  Wanted choose(const std::vector<Result>& so_far) const override;
  Demands demand(const SoFar& so_far, bool last) const override;

 private:
  UntilPrecise others_;
  int runs_;
};

}  // namespace harness
