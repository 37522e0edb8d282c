#include "worker/device/arena.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace harness::worker {
namespace {

constexpr std::size_t kPage = Arena::kPageBytes;

TEST(Arena, BlocksStartOnPagesFromTheOffsetAndAFreedPlaceIsUsedAgain) {
  std::vector<std::byte> space(6 * kPage);
  Arena arena(space);
  EXPECT_EQ(arena.take(kPage + 1, kPage), &space[kPage]);
  EXPECT_EQ(arena.take(1, kPage), &space[3 * kPage]);
  EXPECT_EQ(arena.take(2 * kPage + 1), nullptr);
  EXPECT_EQ(arena.take(kPage), space.data());
  EXPECT_TRUE(arena.give_back(&space[kPage]));
  EXPECT_FALSE(arena.give_back(&space[kPage]));
  EXPECT_EQ(arena.take(2 * kPage), &space[kPage]);
  EXPECT_EQ(arena.take(1, 7 * kPage), nullptr);
}

TEST(Arena, LiveBlocksNeverOverlap) {
  std::vector<std::byte> space(16 * kPage);
  Arena arena(space);
  std::mt19937 random(1);
  std::map<std::byte*, std::size_t> live;
  for (int step = 0; step < 2000; ++step) {
    const std::size_t bytes = 1 + random() % (3 * kPage);
    if (void* data = arena.take(bytes, random() % (4 * kPage))) {
      live.emplace(static_cast<std::byte*>(data), bytes);
    } else {
      ASSERT_TRUE(
          arena.give_back(live.extract(std::next(live.begin(), random() % live.size())).key()));
    }
    const std::byte* end = space.data();
    for (const auto& [data, size] : live) {
      ASSERT_GE(data, end);
      end = data + size;
    }
    ASSERT_LE(end, space.data() + space.size());
  }
}

}  // namespace
}  // namespace harness::worker
