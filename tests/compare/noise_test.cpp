// Verdicts on recorded noise: 60 runs of each of the suite's cases, all from one binary on an H200.
// Any split of them is a comparison in which nothing changed.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "compare/diff.hpp"
#include "compare/times.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

struct Trial {
  double slowdown = 1;
  bool other_card = false;
  bool like_ab = false;  // undecided cases get more runs, until the recording is used up
  bool strays = false;   // one run of the old side, the new side or both is 3% to 3 times slower
};

class Noise : public testing::Test {
 protected:
  Noise() {
    const auto recording = nlohmann::json::parse(read_source("tests/data/noise-h200.json"));
    for (const auto& [name, timers] : recording["cases"].items()) {
      // Tracing distorts add64M, so the harness shows its events.
      Timing timing;
      timing.runs[timing.timer] =
          timers["processes"][name == "add64M" ? "events" : "cupti"].get<Runs>();
      times_[name] = run_times(timing, timing.timer);
    }
  }

  // The percentage of each verdict. A slowdown of `empty` is under one tick, and is left out.
  std::map<Verdict, double> rates(Trial trial) {
    std::map<Verdict, double> counts;
    double total = 0;
    for (int split = 0; split < 1000; ++split) {
      for (const auto& [name, verdict] : verdicts(trial)) {
        if (trial.slowdown > 1.015 && name == "empty") continue;
        ++counts[verdict];
        ++total;
      }
    }
    for (auto& [verdict, count] : counts) {
      count *= 100 / total;
      fmt::print("x{}{}{}{}: {} {:.2f}%\n", trial.slowdown, trial.other_card ? ", other card" : "",
                 trial.like_ab ? ", ab" : "", trial.strays ? ", strays" : "", name_of(verdict),
                 count);
    }
    return counts;
  }

 private:
  std::map<std::string, Verdict> verdicts(Trial trial) {
    std::vector<std::size_t> order(60);
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t i = order.size() - 1; i > 0; --i) {
      std::swap(order[i], order[random_() % (i + 1)]);
    }
    std::map<std::string, Verdict> found;
    std::map<std::string, std::size_t> runs;
    std::set<std::string> settled;
    for (std::size_t most = trial.like_ab ? 4 : 8; most <= (trial.like_ab ? 30 : 8); most += 2) {
      std::array sides{result_of({}), result_of({})};
      if (trial.other_card) sides[1].environment.devices[0].uuid = "GPU-2";
      for (const auto& [name, times] : times_) {
        if (!settled.contains(name)) runs[name] = most;
        const std::size_t strayed = trial.strays ? 1 + random_() % 3 : 0;  // a bit for each side
        for (std::size_t side = 0; side < 2; ++side) {
          Case& each = sides[side].cases.emplace_back(ended(0, Status::ok));
          each.params["n"] = name;
          Runs& own = each.timing.emplace().runs[Timer::wall];
          for (std::size_t i = 0; i < runs[name]; ++i) {
            own.push_back({times[order[30 * side + i]] * (side == 0 ? 1 : trial.slowdown)});
          }
          each.timing->tick_ns[Timer::wall] = 32;
          if ((strayed >> side & 1) != 0) {
            own[0][0] *= std::array{1.03, 1.05, 1.1, 1.5, 2.0, 3.0}[random_() % 6];
          }
        }
      }
      for (const CaseDiff& pair : diff(sides[0], sides[1], {}).cases) {
        const std::string name = to_text(pair.either().params.at("n"));
        found[name] = pair.verdict;
        if (more_runs_may_decide(pair, 64)) {
          settled.erase(name);
        } else {
          settled.insert(name);
        }
      }
    }
    return found;
  }

  std::map<std::string, std::vector<double>> times_;
  std::mt19937_64 random_{2027};
};

TEST_F(Noise, ARerunIsRarelyCalledChangedAndMostlyDecided) {
  auto files = rates({});
  EXPECT_LE(files[Verdict::slower] + files[Verdict::faster], 0.2);
  EXPECT_LE(files[Verdict::inconclusive], 15);
}

TEST_F(Noise, MoreRunsDecideMoreWithNoMoreFalseAlarms) {
  auto ab = rates({.like_ab = true});
  EXPECT_LE(ab[Verdict::slower] + ab[Verdict::faster], 0.2);
  EXPECT_LE(ab[Verdict::inconclusive], 5);
}

// Two cards of one model have been measured 1.05% apart.
TEST_F(Noise, AnotherCardIsRarelyCalledChanged) {
  auto cards = rates({.slowdown = 1.0105, .other_card = true});
  EXPECT_LE(cards[Verdict::slower] + cards[Verdict::faster], 0.5);
}

TEST_F(Noise, SlowdownsAreCaughtFromFiles) {
  EXPECT_GE(rates({.slowdown = 1.02})[Verdict::slower], 85);
  EXPECT_GE(rates({.slowdown = 1.05})[Verdict::slower], 98);
}

TEST_F(Noise, AStrayRunNeitherHidesASlowdownNorMakesOne) {
  EXPECT_GE(rates({.slowdown = 1.02, .strays = true})[Verdict::slower], 85);
  auto same = rates({.strays = true});
  EXPECT_LE(same[Verdict::slower] + same[Verdict::faster], 0.2);
}

TEST_F(Noise, SmallSlowdownsAreCaughtWithMoreRuns) {
  EXPECT_GE(rates({.slowdown = 1.02, .like_ab = true})[Verdict::slower], 95);
}

// Ten whole invocations of the suite, as files that do not give their tick.
std::vector<Result> reruns() {
  const auto recording = nlohmann::json::parse(read_source("tests/data/reruns-h200.json"));
  std::vector<Result> results(10, result_of({}));
  for (const auto& [name, recorded] : recording["cases"].items()) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      Runs runs = recorded["invocations"][i].get<Runs>();
      for (harness::Run& run : runs) {
        for (double& sample : run) {
          sample = (sample + recorded["base"].get<double>()) * recording["tick_ns"].get<double>();
        }
      }
      results[i].cases.push_back(sampled(std::ssize(results[i].cases), runs));
    }
  }
  return results;
}

TEST(NoiseOfReruns, FewVerdictsAreInconclusiveOrAChange) {
  const std::vector<Result> results = reruns();
  std::map<Verdict, int> counts;
  for (std::size_t a = 0; a < results.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (const CaseDiff& pair : diff(results[b], results[a], {}).cases) ++counts[pair.verdict];
    }
  }
  fmt::print("reruns: {} of 360 inconclusive\n", counts[Verdict::inconclusive]);
  // In one pair, sort64K kept to opposite levels for nearly all of each invocation.
  EXPECT_LE(counts[Verdict::slower] + counts[Verdict::faster], 1);
  EXPECT_LE(counts[Verdict::inconclusive], 0.13 * 360);
}

TEST(NoiseOfReruns, IntervalsHoldTheMedianOfTheInvocations) {
  const std::vector<Result> results = reruns();
  int held = 0;
  for (std::size_t i = 0; i < results[0].cases.size(); ++i) {
    std::vector<double> times;
    times.reserve(results.size());
    for (const Result& each : results) times.push_back(each.cases[i].timing.value().time_ns);
    for (const Result& each : results) {
      const auto [low, high] = each.cases[i].timing.value().ci95_ns.value();
      held += low <= median(times) && median(times) <= high ? 1 : 0;
    }
  }
  fmt::print("reruns: {} of 80 intervals hold the median\n", held);
  EXPECT_GE(held, 0.9 * 80);
}

// The percentage of diffs that exit 1, of 1,000 cases with four runs a side. Each case's noise is
// drawn from `noises`, evenly in its logarithm, and the first case is `slowdown` times slower.
double failing_percent(Interval noises, double slowdown) {
  constexpr int kDiffs = 200;
  std::mt19937_64 random(2027);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  std::array sides{result_of({}), result_of({})};
  for (int n = 0; n < 1000; ++n) {
    for (Result& side : sides) side.cases.push_back(sampled(n, Runs(4, {1})));
  }
  int failed = 0;
  for (int trial = 0; trial < kDiffs; ++trial) {
    for (std::size_t n = 0; n < 1000; ++n) {
      const double noise = noises[0] * std::pow(noises[1] / noises[0], uniform(random));
      for (std::size_t side = 0; side < 2; ++side) {
        for (harness::Run& run : sides[side].cases[n].timing.value().runs[Timer::cupti]) {
          run[0] = 1e6 * (1 + noise * normal(random)) * (side == 1 && n == 0 ? slowdown : 1);
        }
      }
    }
    failed += diff(sides[0], sides[1], {}).exit_status;
  }
  fmt::print("1,000 cases, noise {} to {}, one x{}: {} of {} exit 1\n", noises[0], noises[1],
             slowdown, failed, kDiffs);
  return 100.0 * failed / kDiffs;
}

TEST(NoiseOfManyCases, OneSlowerCaseIsFound) { EXPECT_GE(failing_percent({0.01, 0.01}, 1.08), 95); }

TEST(NoiseOfManyCases, NothingChangedPasses) {
  EXPECT_LE(failing_percent({0.01, 0.01}, 1), 5);
  EXPECT_LE(failing_percent({0.001, 0.03}, 1), 5);
}

}  // namespace
}  // namespace harness::test
