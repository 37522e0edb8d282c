#include "run/strategies/precision.hpp"

#include "stats/estimate.hpp"

namespace harness {

Wanted UntilPrecise::choose(const std::vector<Result>& so_far) const {
  Wanted wanted;
  for (const Result& side : so_far) {
    for (const Case& each : side.cases) {
      if (each.status != Status::ok || !each.timing || is_precise(*each.timing, precision_))
        continue;
      (can_mislead(*each.timing, precision_) ? wanted.first : wanted.later).insert(key_of(each));
    }
  }
  return wanted;
}

}  // namespace harness
