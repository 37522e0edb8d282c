#include "stats/estimate.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "stats/centre.hpp"
#include "stats/clock.hpp"
#include "stats/ratio.hpp"
#include "stats/tick.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

Timing timing_of(Runs runs) { return sampled(1, std::move(runs)).timing.value(); }

TEST(RunTime, OneSampleCannotMoveIt) {
  for (const std::size_t count : {2, 3, 4, 6, 12, 60}) {
    harness::Run run(count, 864);
    run[count / 2] = 50'000;
    EXPECT_EQ(time_of({run}), 864) << count;
  }
  EXPECT_EQ(time_of({{864, 864, 864, 864, 864, 9000, 50'000, 70'000}}), 864);
}

Timing clocked(Runs runs, std::vector<int> mhz) {
  Timing timing = timing_of(std::move(runs));
  timing.sm_clock_mhz = std::move(mhz);
  allow_for_clock(timing);
  summarize(timing);
  return timing;
}

TEST(Clock, AStepOfTheClockWidensTheIntervalAndScalesNothing) {
  const Timing stepped =
      clocked({{764'400}, {766'720}, {764'410}, {766'730}}, {1980, 1974, 1980, 1974});
  EXPECT_EQ(stepped.time_ns, 765'565);
  EXPECT_GT(stepped.ci95_ns.value()[1], 766'730);
  EXPECT_EQ(stepped.clock_margin, 0);
}

TEST(Clock, AStoredScaleEntersNoRatio) {
  const Timing steady =
      clocked({{985'070}, {985'080}, {985'060}, {985'075}}, {2010, 2010, 2010, 2010});
  Timing scaled = clocked({{985'071}, {985'080}, {985'060}, {988'020}}, {2010, 2010, 2010, 2004});
  scaled.scaled_to_mhz = 1980;
  scaled.time_ns = 1e6;
  EXPECT_NEAR(ratio_of(steady, scaled).value().value, 1, 0.001);
}

TEST(Clock, RunsAtOneClockAllowForAStepButNeedNoMoreRuns) {
  const Timing timing =
      clocked({{758'600}, {758'610}, {758'590}, {758'605}}, {1995, 1995, 1994, 1995});
  EXPECT_NEAR(timing.time_ns, 758'601, 1);
  EXPECT_GT(timing.ci95_ns.value()[1], 758'600 * 1995.0 / 1980);
  EXPECT_TRUE(is_precise(timing, 0.001));
}

TEST(RunTime, MovesByLessThanATick) {
  EXPECT_EQ(time_of({{864, 864, 864, 864, 864, 896, 896, 896}}), 872);
  EXPECT_EQ(time_of({{2048, 2048, 2048, 2048, 2048, 3072, 3072, 3072}}), 2304);
}

TEST(Time, AveragesLevelsAndLeavesOutStrays) {
  EXPECT_EQ(time_of({{1000}, {1001}, {1002}, {1033}}), 1009);
  EXPECT_EQ(time_of({{1000}, {1001}, {1002}, {2000}}), 1001);
  EXPECT_EQ(time_of({{1000}, {1001}, {1002}, {500}}), 1001);
  EXPECT_EQ(time_of({{1000}, {1000}, {2000}, {2000}}), 1500);
}

TEST(Time, ItsIntervalComesFromBetweenRuns) {
  const Timing timing = timing_of({harness::Run(99, 900), {1000}, {1000}, {1100}});
  EXPECT_EQ(timing.time_ns, 1000);
  EXPECT_EQ(timing.ci95_ns, (Interval{837, 1163}));  // 1.25 * t(3) = 3.182 * 81.65 / 2
}

// The share of 1,000 intervals that hold 20 µs, where `run_ns` draws each of eight runs' times.
template <class Draw>
double coverage(double tick_ns, Draw run_ns) {
  std::mt19937_64 random(2027);
  std::normal_distribution<double> scatter(0, 60);
  double held = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    Runs runs(8, harness::Run(12));
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const double ns = run_ns(random, i);
      for (double& sample : runs[i])
        sample = tick_ns * std::round((ns + scatter(random)) / tick_ns);
      runs[i][0] += random() % 4 == 0 ? 50 * 1024 : 0;  // a spike
    }
    const auto [low, high] = timing_of(runs).ci95_ns.value();
    held += low <= 20'000 && 20'000 <= high ? 1 : 0;
  }
  return held / 1000;
}

TEST(Time, ItsIntervalHoldsTheTruthThroughSpikesStraysLevelsAndCoarseTicks) {
  std::normal_distribution<double> normal(20'000, 100);
  const auto steady = [&](auto& random, std::size_t) { return normal(random); };
  EXPECT_GE(coverage(32, steady), 0.95);
  EXPECT_GE(coverage(1024, steady), 0.95);
  EXPECT_GE(coverage(32, [&](auto& random,
                             std::size_t run) { return normal(random) * (run == 3 ? 2 : 1); }),
            0.95);
  EXPECT_GE(
      coverage(32, [&](auto& random,
                       std::size_t) { return normal(random) + (random() % 2 == 0 ? 300 : -300); }),
      0.9);
}

TEST(Time, OnlyAWideIntervalMisleadsAndAFewTicksNeverDo) {
  const auto state = [](const Timing& timing) {
    return is_precise(timing, 0.005) ? "precise" : can_mislead(timing, 0.005) ? "noisy" : "usable";
  };
  EXPECT_STREQ(state(*timed(1, 1e6, 0.002).timing), "precise");
  EXPECT_STREQ(state(*timed(1, 1e6, 0.015).timing), "usable");
  EXPECT_STREQ(state(*timed(1, 1e6, 0.1).timing), "noisy");
  EXPECT_STREQ(state(timing_of({{1e6}, {1e6}, {1e6}, {2e6}})), "usable");  // more runs will tell
  Timing brief = *timed(1, 600, 0.1).timing;
  brief.tick_ns[brief.timer] = 32;
  EXPECT_STREQ(state(brief), "precise");
}

TEST(Tick, IsAsMeasuredOrElseTheGridOfTheSamples) {
  const auto tick = [](Runs runs) { return tick_of(timing_of(std::move(runs)), Timer::cupti); };
  EXPECT_EQ(tick({{607, 608, 640, 673}, {800, 10'529}}), 32);
  EXPECT_EQ(tick({{19'456, 20'480}, {19'456, 19'456}}), 1024);
  EXPECT_EQ(tick({{19'000, 20'000}, {19'000, 23'000}}), 1000);
  EXPECT_EQ(tick({{19'456, 19'456}}), 1024);
  EXPECT_EQ(tick({{10'007, 10'019, 10'233}}), 16);
  EXPECT_EQ(tick({{10'000}, {20'000}}), 16);  // round numbers are no grid
  Timing measured = timing_of({{19'456, 20'480}});
  measured.tick_ns[Timer::cupti] = 32;
  EXPECT_EQ(tick_of(measured, Timer::cupti), 32);
}

// The figures are Welch's, from SciPy's t distribution, with each side's variance over its mean's
// square.
TEST(Ratio, AgreesWithSciPyAndWithItsTimes) {
  const Timing was = timing_of({{1000}, {1020}, {990}, {1015}});
  const Timing is = timing_of({{1100}, {1040}, {1085}, {1130}, {1060}});
  const Ratio ratio = ratio_of(was, is).value();
  EXPECT_DOUBLE_EQ(ratio.value, 1083 / 1006.25);
  EXPECT_NEAR(ratio.p_value, 0.0043336848, 1e-9);
  EXPECT_NEAR(ratio.ci95.value()[0], 1.0343764000, 1e-9);
  EXPECT_NEAR(ratio.ci95.value()[1], 1.1198671963, 1e-9);
}

}  // namespace
}  // namespace harness::test
