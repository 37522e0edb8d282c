// The search for a slow commit, on histories that are only numbers.
#include "run/bisect_search.hpp"

#include <gtest/gtest.h>

#include <random>

namespace harness::test {
namespace {

struct NumberedHistory final : CommitTrials {
  std::vector<double> shares;
  std::vector<std::optional<std::string>> builds;
  std::map<std::size_t, double> brief_errors;
  std::vector<std::size_t> timed;
  int waves = 0;

  // All builds differ.
  NumberedHistory(std::size_t commits, std::size_t first_slow) {
    for (std::size_t commit = 0; commit < commits; ++commit) {
      shares.push_back(commit < first_slow ? 0 : 1);
      builds.emplace_back(std::to_string(commit));
    }
  }

  std::vector<std::optional<std::string>> build(const std::vector<std::size_t>& commits,
                                                Span) override {
    ++waves;
    std::vector<std::optional<std::string>> made;
    made.reserve(commits.size());
    for (const std::size_t commit : commits) made.push_back(builds.at(commit));
    return made;
  }

  std::optional<double> share_of(std::size_t commit, std::optional<double> level) override {
    EXPECT_TRUE(builds.at(commit));
    timed.push_back(commit);
    return shares.at(commit) + (level ? 0 : brief_errors[commit]);
  }

  BisectSearch search(std::size_t width) {
    BisectSearch made(*this, shares.size(), width);
    made.build_ends(width - 1);
    return made;
  }
};

TEST(BisectSearch, AStepIsFoundAmongAnyBrokenCommits) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t commits = 2 + random() % 120;
    const std::size_t first_slow = 1 + random() % (commits - 1);
    NumberedHistory history(commits, first_slow);
    for (std::size_t commit = 1; commit + 1 < commits; ++commit) {
      if (random() % 4 == 0) history.builds[commit].reset();
    }
    Span expected{first_slow - 1, first_slow};
    while (!history.builds[expected.before]) --expected.before;
    while (!history.builds[expected.after]) ++expected.after;
    BisectSearch search = history.search(1 + random() % 16);
    ASSERT_EQ(search.narrow(search.whole(), 0.5), expected) << trial;
  }
}

TEST(BisectSearch, AHundredCommitsTakeTwoWavesOfBuildsAndFewTimings) {
  for (std::size_t first_slow = 1; first_slow <= 100; ++first_slow) {
    NumberedHistory history(101, first_slow);
    BisectSearch search = history.search(16);
    search.narrow(search.whole(), 0.5);
    EXPECT_LE(history.waves, 2);
    EXPECT_LE(history.timed.size(), 8);
  }
}

TEST(BisectSearch, EqualBuildsAreTimedOnlyOnceItIsCareful) {
  NumberedHistory history(40, 30);
  for (std::size_t commit = 0; commit < 40; ++commit)
    history.builds[commit] = commit < 12 ? "a" : "b";
  BisectSearch search = history.search(4);
  EXPECT_EQ(search.narrow(search.whole(), 0.5), (Span{11, 12}));
  EXPECT_TRUE(history.timed.empty());
  search.become_careful();
  EXPECT_EQ(search.narrow(search.whole(), 0.5), (Span{29, 30}));
}

TEST(BisectSearch, ADoubtfulTimingIsRepeatedAndAWrongOneIsForgotten) {
  NumberedHistory history(21, 15);
  history.brief_errors[10] = 0.6;
  BisectSearch doubting = history.search(1);
  EXPECT_EQ(doubting.narrow(doubting.whole(), 0.5), (Span{14, 15}));
  history.brief_errors[10] = 1;
  BisectSearch misled = history.search(1);
  EXPECT_EQ(misled.narrow(misled.whole(), 0.5), (Span{9, 10}));
  misled.become_careful();
  EXPECT_EQ(misled.narrow(misled.whole(), 0.5), (Span{14, 15}));
}

}  // namespace
}  // namespace harness::test
