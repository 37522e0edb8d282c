// Series of 100 results, from the runs recorded on an H200 and from harsher made-up noise.
#include "stats/changes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "stats/cards.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "stats/levels.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

// In percent of the series.
struct Rates {
  double flat_changed = 0;
  double step_found = 0;  // as the one change, and within two results
  double creep_found = 0;
};

Rates rates_with(const std::function<double(std::mt19937&)>& noise, double size = 0.02) {
  constexpr int kSeries = 400;
  std::mt19937 random(20270104);
  const auto shifts = [&](const std::function<double(int)>& level) {
    std::vector<double> values(100);
    for (int i = 0; i < 100; ++i) values[i] = level(i) + noise(random);
    return changes_in(values, 0, 0.01).shifts;
  };
  Rates rates;
  const auto count = [](double& rate, bool happened) { rate += happened ? 100.0 / kSeries : 0; };
  for (int i = 0; i < kSeries; ++i) {
    const int at = 5 + i % 91;
    const auto step = shifts([&](int night) { return night >= at ? size : 0; });
    count(rates.step_found,
          step.size() == 1 && step[0].is_step && std::abs(static_cast<int>(step[0].at) - at) <= 2);
    count(rates.flat_changed, !shifts([](int) { return 0; }).empty());
    count(rates.creep_found, !shifts([](int night) { return 0.001 * night; }).empty());
  }
  fmt::print("flat {:.1f}%, step {:.1f}%, creep {:.1f}%\n", rates.flat_changed, rates.step_found,
             rates.creep_found);
  return rates;
}

void expect_sound(const Rates& rates, double steps_found = 95) {
  EXPECT_LE(rates.flat_changed, 1);
  EXPECT_GE(rates.step_found, steps_found);
  EXPECT_NEAR(rates.creep_found, 100, 1e-6);
}

TEST(Shifts, OnRecordedNoise) {
  const auto recording = nlohmann::json::parse(read_source("tests/data/noise-h200.json"));
  for (const auto& [name, timers] : recording["cases"].items()) {
    SCOPED_TRACE(name);
    Timing timing;
    timing.runs[timing.timer] =
        timers["processes"][name == "add64M" ? "events" : "cupti"].get<Runs>();
    const std::vector<double> times = run_times(timing, timing.timer);
    expect_sound(rates_with([&](std::mt19937& random) {
      std::vector<double> runs(4);
      for (double& run : runs) run = times[random() % times.size()];
      return std::log(mean_of(runs).value);
    }));
  }
}

TEST(Shifts, OnWideNoiseAndOnNoiseWithBadNights) {
  std::normal_distribution<double> normal;
  expect_sound(rates_with([&](std::mt19937& random) { return 0.0075 * normal(random); }), 90);
  expect_sound(rates_with([&](std::mt19937& random) {
                 return 0.003 * normal(random) + (random() % 150 == 0 ? 0.3 : 0);
               }),
               90);
}

TEST(Shifts, AShortRegressionInALongSeriesIsTwoSteps) {
  std::vector<double> values(3000);
  std::fill_n(values.begin() + 1700, 3, 0.03);
  const std::vector<Shift> found = changes_in(values, 0.003, 0.01).shifts;
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].at, 1700);
  EXPECT_NEAR(found[1].size, -0.03, 1e-6);
}

TEST(Shifts, WithANewCardEachNight) {
  std::normal_distribution<double> normal;
  expect_sound(rates_with([&](std::mt19937& random) { return 0.005 * normal(random); }, 0.03));
}

TEST(Shifts, CardsThatLastAFewResultsMakeNone) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int changed = 0;
  for (std::size_t series = 0; series < 200; ++series) {
    std::vector<double> values;
    std::vector<std::size_t> cards;
    double offset = 0;
    for (std::size_t i = 0; i < 100; ++i) {
      if (i % (2 + series % 4) == 0) offset = 0.005 * normal(random);
      cards.push_back(i / (2 + series % 4));
      values.push_back(offset + 0.001 * normal(random));
    }
    const CardEffects effects = card_effects(values, cards);
    changed += changes_in(effects.values, effects.least_noise, 0.01).shifts.empty() ? 0 : 1;
  }
  EXPECT_LE(changed, 4);
}

TEST(Shifts, OutliersAndTwoLevelsAreNoneAndHideNone) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  struct Kind {
    double chance;  // of being raised
    double least;
    double most;
  };
  for (const Kind kind : {Kind{0.1, 0.3, 0.3}, {0.1, 0.05, 1}, {0.5, 0.7, 0.7}, {0.25, 0.1, 0.1}}) {
    const Rates rates = rates_with(
        [&](std::mt19937& random) {
          const double raised = std::lerp(kind.least, kind.most, uniform(random));
          const double noise = 0.005 * normal(random);
          return uniform(random) < kind.chance ? noise + raised : noise;
        },
        0.03);
    EXPECT_LE(rates.flat_changed, 2);
    EXPECT_GE(rates.step_found, 90);
    EXPECT_GE(rates.creep_found, 98);
  }
}

TEST(Shifts, TwoLevelsAreNamedAndSettlingOnOneIsAStep) {
  std::mt19937 random(1);
  std::vector<double> values(200);
  for (double& value : values) value = random() % 2 == 0 ? 0 : 0.5;
  EXPECT_EQ(changes_in(values, 0.01, 0.01).levels, (std::array{0.0, 0.5}));
  std::fill_n(values.begin() + 100, 100, 0.5);
  const Changes settled = changes_in(values, 0.01, 0.01);
  ASSERT_EQ(settled.shifts.size(), 1);
  EXPECT_NEAR(settled.shifts[0].size, 0.25, 0.1);
  EXPECT_FALSE(settled.levels);
}

TEST(Shifts, TheLastStepNeedsTwoResultsAndOneStandsApart) {
  const Changes one = changes_in({0, 0, 0, 0, 0.1}, 0.002, 0.01);
  EXPECT_TRUE(one.shifts.empty());
  EXPECT_NEAR(one.newest.value().size, 0.1, 1e-9);
  const Changes two = changes_in({0, 0, 0, 0, 0.1, 0.1}, 0.002, 0.01);
  EXPECT_EQ(two.shifts.at(0).at, 4);
  EXPECT_FALSE(two.newest);
  EXPECT_FALSE(changes_in({0, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0.1}, 0.002, 0.01).newest);
}

TEST(Levels, AreNamedOnlyWhereTheRunsFormTwoTightGroups) {
  const auto text = [](Runs runs) {
    Timing timing;
    timing.runs[timing.timer] = std::move(runs);
    return two_levels_text(timing, timing.timer);
  };
  EXPECT_EQ(text({{100}, {150}, {101}, {151}, {99}, {149}, {150}}),
            "two levels: 3 runs took 100 ns and 4 took 150 ns");
  EXPECT_EQ(text({{100}, {110}, {120}, {130}, {140}, {150}}), "");
  EXPECT_EQ(text({{1000}, {1000}, {1010}, {1010}}), "");
}

}  // namespace
}  // namespace harness::test
