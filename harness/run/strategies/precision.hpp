// Further runs go to the cases whose intervals are still too wide.
#pragma once

#include "run/strategy.hpp"

namespace harness {

class UntilPrecise final : public Strategy {
 public:
  explicit UntilPrecise(double precision) : precision_(precision) {}
  Wanted choose(const std::vector<Result>& so_far) const override;

 private:
  double precision_;
};

}  // namespace harness
