#include "worker/verify/suspicion.hpp"

#include <gtest/gtest.h>

namespace harness::worker {
namespace {

TEST(Uneven, AlternateLaunchesAreWhereverTheirMedianFalls) {
  EXPECT_TRUE(is_uneven({3648, 78752, 3424, 78656, 3488, 79008}, Timer::events, true));
  EXPECT_TRUE(is_uneven({78976, 3744, 78176}, Timer::events, true));
  EXPECT_TRUE(is_uneven({15e6, 900}, Timer::wall, false));
}

TEST(Uneven, ASpikeOrASlowFirstCallIsNot) {
  EXPECT_FALSE(is_uneven({1000, 4e6, 1024, 992}, Timer::events, true));
  EXPECT_FALSE(is_uneven({470e3, 271e3, 306e3, 262e3, 242e3}, Timer::events, true));
  EXPECT_FALSE(is_uneven({1e9}, Timer::events, true));
}

TEST(Uneven, AFewMicrosecondsCountOnlyInATrace) {
  const harness::Run brief{5120, 1056, 5152, 1088, 5120, 1056};
  EXPECT_TRUE(is_uneven(brief, Timer::cupti, true));
  EXPECT_FALSE(is_uneven(brief, Timer::wall, true));
  EXPECT_FALSE(is_uneven({1024, 2240, 1056, 2144, 1312, 1120}, Timer::cupti, true));
}

TEST(Suspicion, AFirstKernelOfAFewMicrosecondsIsChallengedIfLaterOnesAreShorter) {
  const Efforts seen{15e3, 14e3, 1120, 1};
  Proof proof;
  proof.first_operations = 1;
  proof.first_work_ns = 5120;
  EXPECT_EQ(suspicion_of(proof, seen, true), Suspicion::weak);
  proof.first_work_ns = 1632;
  EXPECT_EQ(suspicion_of(proof, seen, true), Suspicion::none);
}

TEST(Uneven, StarklyTakesAQuarterOfTheLaunchesAndFifteenTimes) {
  EXPECT_TRUE(is_starkly_uneven({76e3, 900, 900, 900, 76e3, 900, 900, 900}));
  EXPECT_FALSE(is_starkly_uneven({76e3, 900, 900, 900, 900, 900, 900, 900}));
  EXPECT_FALSE(is_starkly_uneven({40e3, 400e3, 40e3, 400e3, 40e3, 400e3, 40e3, 400e3}));
  EXPECT_FALSE(is_starkly_uneven({0, 0, 0, 0}));
  EXPECT_FALSE(is_starkly_uneven({0, 1000, 400, 5000}));
}

}  // namespace
}  // namespace harness::worker
