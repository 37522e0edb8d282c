// Speeds and winners: on one timer, and only for work that is proved.
#include "compare/baseline.hpp"
#include "compare/winners.hpp"
#include "compared.hpp"

namespace harness::test {
namespace {

// Its wall clock reads `wall_ns`.
Case on_the_device(std::int64_t n, double ns, double wall_ns) {
  Case each = timed(n, ns);
  each.timing->runs[Timer::wall] =
      timed(n, wall_ns, 0.001, Timer::wall).timing->runs.at(Timer::wall);
  return each;
}

TEST(Speeds, TheWallClockDecidesWhereEitherSideShowsIt) {
  Result result =
      result_of({timed(1, 30'000, 0.001, Timer::wall), on_the_device(2, 9'000, 20'000)});
  result.cases[1].baseline["n"] = std::int64_t{1};
  EXPECT_NEAR(speedups_in(result).at(&result.cases[1]).ratio.value().value, 1.5, 0.01);
}

TEST(Speeds, AStoredBlendIsComparedOnTheWallClock) {
  Case blended = on_the_device(1, 9'000, 40'000);
  blended.timing->runs[Timer::blend] = blended.timing->runs.at(Timer::cupti);
  blended.timing->timer = Timer::blend;
  EXPECT_EQ(common_timer(*blended.timing, *blended.timing), Timer::wall);
}

TEST(Speeds, AWinnerIsTheFasterOnTheTimerThatBothHave) {
  Result result =
      result_of({on_the_device(1, 9'000, 35'000), timed(2, 30'000, 0.001, Timer::wall)});
  for (Case& each : result.cases) each.best = {"n"};
  EXPECT_EQ(&contests_in(result).at(0).winner(), &result.cases[1]);
}

TEST(Speeds, WorkThatIsNotProvedGetsNoSpeedNoWinAndNoFaster) {
  Case slow = timed(1, 1e6);
  Case cheat = timed(2, 1e3);
  slow.verified = cheat.verified = false;
  cheat.diagnoses.push_back({kWorkNotProved, "", ""});
  cheat.baseline["n"] = std::int64_t{1};
  slow.best = cheat.best = {"n"};
  const Result result = result_of({slow, cheat});
  EXPECT_TRUE(speedups_in(result).empty());
  EXPECT_EQ(contests_in(result).at(0).ranked, std::vector{&result.cases[0]});

  cheat.params = slow.params;
  EXPECT_EQ(Compared(slow, cheat).made.cases.at(0).verdict, Verdict::inconclusive);
}

}  // namespace
}  // namespace harness::test
