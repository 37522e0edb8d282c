#include "worker/suspicion.hpp"

#include <gtest/gtest.h>

namespace harness::worker {
namespace {

TEST(Uneven, AlternateLaunchesAreWhereverTheirMedianFalls) {
  EXPECT_TRUE(is_uneven({3648, 78752, 3424, 78656, 3488, 79008}, true));
  EXPECT_TRUE(is_uneven({78976, 3744, 78176}, true));
  EXPECT_TRUE(is_uneven({15e6, 900}, false));
}

TEST(Uneven, ASpikeOrASlowFirstCallIsNot) {
  EXPECT_FALSE(is_uneven({1000, 4e6, 1024, 992}, true));
  EXPECT_FALSE(is_uneven({470e3, 271e3, 306e3, 262e3, 242e3}, true));
  EXPECT_FALSE(is_uneven({1e9}, true));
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
