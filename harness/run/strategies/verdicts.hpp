// For `harness ab`: further runs go to the cases whose verdict they may still decide.
#pragma once

#include "compare/diff.hpp"
#include "run/strategy.hpp"

namespace harness {

// Each later side against the first.
std::vector<Diff> against_first(const std::vector<Result>& results, const DiffOptions& judging);

class UntilDecided final : public Strategy {
 public:
  UntilDecided(DiffOptions judging, int most_runs)
      : judging_(std::move(judging)), most_runs_(most_runs) {}
  Wanted choose(const std::vector<Result>& so_far) const override;

 private:
  DiffOptions judging_;
  int most_runs_;
};

}  // namespace harness
