#include "worker/suspicion.hpp"

#include <gtest/gtest.h>

namespace harness::worker {
namespace {

TEST(Unevenness, AlternateLaunchesAreStarkWhereverTheirMedianFalls) {
  EXPECT_EQ(unevenness_of({3648, 78752, 3424, 78656, 3488, 79008}, true), Unevenness::stark);
  EXPECT_EQ(unevenness_of({78976, 3744, 78176, 3072, 78688, 4096, 78720}, true), Unevenness::stark);
}

TEST(Unevenness, FewOrMildDifferencesOnlyGetAChallenge) {
  EXPECT_EQ(unevenness_of({78976, 3744, 78176}, true), Unevenness::some);
  EXPECT_EQ(unevenness_of({15e6, 900}, false), Unevenness::some);
  EXPECT_EQ(unevenness_of({40e3, 90e3, 40e3, 90e3, 40e3, 90e3}, true), Unevenness::some);
  EXPECT_EQ(unevenness_of({900, 900, 4e6, 900, 900, 4e6, 900, 900}, false), Unevenness::some);
}

TEST(Unevenness, ASpikeOrASlowFirstCallIsNone) {
  EXPECT_EQ(unevenness_of({1000, 4e6, 1024, 992}, true), Unevenness::none);
  EXPECT_EQ(unevenness_of({470e3, 271e3, 306e3, 262e3, 242e3}, true), Unevenness::none);
  EXPECT_EQ(unevenness_of({1e9}, true), Unevenness::none);
}

}  // namespace
}  // namespace harness::worker
