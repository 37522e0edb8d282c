// Results made by hand, for the tests of diffs and reports.
#pragma once

#include "result/result.hpp"

namespace harness::test {

// Verified, with eight runs of one sample that lie within `noise` (a share) of `ns`.
Case timed(std::int64_t n, double ns, double noise = 0.001, Timer timer = Timer::cupti);

// Verified, with these runs of the `cupti` timer, and no tick given.
Case sampled(std::int64_t n, Runs runs);

Case ended(std::int64_t n, Status status);

// On one GPU, with one plugin, "p".
Result result_of(std::vector<Case> cases);

}  // namespace harness::test
