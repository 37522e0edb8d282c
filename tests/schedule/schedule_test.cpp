// The timing mode, its pool of workers and the strategies, over targets that have no process.
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "compare/winners.hpp"
#include "run/modes/modes.hpp"
#include "run/strategies/best.hpp"
#include "run/strategies/precision.hpp"
#include "run/strategies/verdicts.hpp"
#include "schedule/fake_target.hpp"
#include "stats/centre.hpp"

namespace harness::test {
namespace {

using testing::ElementsAre;

std::int64_t id_of(const Request& request) {
  return std::get<std::int64_t>(request.params.at("id"));
}

Answer<Outcome> timed(const Request& request, double ns) {
  Outcome outcome;
  outcome.verification.emplace();
  outcome.plan = Plan{.launch_ns = ns, .wall_only = true};
  if (request.step == Step::measure) outcome.samples[Timer::wall] = {ns, ns, ns};
  return outcome;
}

Answer<Outcome> wrong() { return std::unexpected(Failure{Fault::wrong_result, "y differs"}); }

std::size_t runs_of(const Case& each) { return each.timing.value().runs.at(Timer::wall).size(); }

std::vector<std::string> codes_of(const Case& each) {
  std::vector<std::string> codes;
  codes.reserve(each.diagnoses.size());
  for (const Diagnosis& diagnosis : each.diagnoses) codes.push_back(diagnosis.code);
  return codes;
}

class Scheduling : public testing::Test, private Observer {
 protected:
  // Each side has the cases id=0, id=1 and so on.
  std::vector<Result> run(const std::vector<const Target*>& sides, int cases,
                          const Strategy& strategy) {
    DeviceMonitor monitor("cpu");
    Result head;
    head.environment.devices = monitor.devices();
    std::deque<CaseSpec> specs;
    std::deque<CaseRecord> owned;
    Records records;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      for (std::int64_t id = 0; id < cases; ++id) {
        CaseSpec& spec = specs.emplace_back();
        spec.plugin = "fake";
        spec.params["id"] = id;
        spec.best = best;
        spec.info = std::make_shared<PluginInfo>();
        spec.settings = std::make_shared<Settings>();
        records.push_back(&owned.emplace_back(spec, *sides[side], side, 0, policy));
      }
    }
    const DeviceJob job{head.environment.devices[0],    monitor, policy, strategy, *this,
                        std::vector(sides.size(), head)};
    run_timing(job, records);
    return job.results_of(records);
  }

  std::vector<Case> run(const FakeTarget& target, int cases) {
    return run({&target}, cases, UntilPrecise(policy.precision)).at(0).cases;
  }

  Policy policy{.budget_s = 600};
  std::vector<std::string> best;
  std::vector<std::size_t> sides_in_order;  // of the runs

 private:
  void on_start(const CaseRecord& record) override {
    if (record.is_checked()) sides_in_order.push_back(record.side());
  }
  void on_news(const CaseRecord& /*record*/, const std::vector<Library>& /*libraries*/) override {}
  void on_sanitizer(const Sanitizer& /*sanitizer*/) override {}
  void on_timed() override {}
  std::string on_attachment(const CaseRecord& /*record*/, std::string_view /*extension*/,
                            const std::string& /*text*/) override {
    return {};
  }
};

TEST_F(Scheduling, SteadyCasesShareOneRunnerForEachRequiredRun) {
  const FakeTarget target([](const Request& request, const auto&) { return timed(request, 1e6); });
  const std::vector<Case> cases = run(target, 3);
  ASSERT_EQ(cases.size(), 3);
  for (const Case& each : cases) EXPECT_EQ(runs_of(each), 4);
  EXPECT_EQ(target.starts, 4);
}

TEST_F(Scheduling, ClearLosersStopEarlyAndTheWinnersRunsAreFresh) {
  best = {"id"};
  std::map<std::int64_t, int> measured;
  const FakeTarget target([&](const Request& request, const auto&) {
    const std::int64_t id = id_of(request);
    const int run = measured[id] += request.step == Step::measure ? 1 : 0;
    if (id == 0) return run > 1 ? wrong() : timed(request, 0.5e6);
    if (id == 1) return timed(request, run <= 4 ? 1e6 : 1.001e6);
    return timed(request, 1e6 * static_cast<double>(id));
  });
  const Result result = run({&target}, 30, UntilWon(policy)).at(0);
  const Contest contest = contests_in(result).at(0);
  const Case& winner = contest.winner();
  EXPECT_EQ(&winner, &result.cases[1]);
  EXPECT_EQ(winner.timing->time_ns, 1.001e6);
  EXPECT_EQ(runs_of(winner), 4);
  EXPECT_EQ(result.cases[2].finalist, 2);
  for (std::size_t id = 3; id < 30; ++id) {
    EXPECT_EQ(measured[id], 1);
    EXPECT_THAT(codes_of(result.cases[id]), ElementsAre());
  }
}

// Sixty cases lie 0.5% apart, each run has 1% of noise, and one run in fifty is 4% slow.
TEST_F(Scheduling, TheWinnerOfANoisySweepIsWithinOnePercentOfTheBest) {
  best = {"id"};
  policy.budget_s = 0;
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  const auto true_ns = [](std::int64_t id) { return 1e6 * (1 + 0.005 * static_cast<double>(id)); };
  const FakeTarget target([&](const Request& request, const auto&) {
    return timed(request,
                 true_ns(id_of(request)) * noise(random) * (random() % 50 == 0 ? 1.04 : 1));
  });
  int near_best = 0;
  std::vector<double> shares;  // of the true time that is reported
  for (int repeat = 0; repeat < 100; ++repeat) {
    const Result result = run({&target}, 60, UntilWon(policy)).at(0);
    const Case winner = contests_in(result).at(0).winner();
    const std::int64_t id = std::get<std::int64_t>(winner.params.at("id"));
    near_best += id <= 2 ? 1 : 0;
    shares.push_back(winner.timing->time_ns / true_ns(id));
  }
  std::printf("%d of 100 winners are within 1%%, and read %.4f of their true time\n", near_best,
              mean_of(shares).value);
  EXPECT_GE(near_best, 95);
  EXPECT_NEAR(mean_of(shares).value, 1, 0.002);
}

TEST_F(Scheduling, FurtherRunsGoToTheCaseThatIsNotYetPrecise) {
  int runs = 0;
  const FakeTarget target([&](const Request& request, const auto&) {
    const bool scatters = id_of(request) == 1 && request.step == Step::measure;
    return timed(request, scatters ? 1e6 + 1e4 * (++runs * 3 % 5) : 1e6);
  });
  const std::vector<Case> cases = run(target, 2);
  EXPECT_EQ(runs_of(cases[0]), 4);
  EXPECT_GT(runs_of(cases[1]), 20);
  EXPECT_LE(cases[1].timing->ci95_ns.value()[1] / cases[1].timing->time_ns, 1.0051);
}

TEST_F(Scheduling, AStrayAsksForRunsUntilItIsRare) {
  bool first = true;
  FakeTarget target([&](const Request& request, const auto&) {
    const bool stray =
        id_of(request) == 1 && request.step == Step::measure && std::exchange(first, false);
    return timed(request, stray ? 50e6 : 1e6);
  });
  target.start_time = std::chrono::milliseconds(50);
  const std::vector<Case> cases = run(target, 2);
  EXPECT_EQ(runs_of(cases[0]), 4);
  EXPECT_EQ(runs_of(cases[1]), 10);
}

TEST_F(Scheduling, AShortJobStartsFurtherWorkersOnlyForAnIntervalThatCouldMislead) {
  policy.budget_s.reset();
  for (const auto& [scatter_ns, further] : {std::pair{3e3, false}, {20e3, true}}) {
    int runs = 0;
    FakeTarget target([&](const Request& request, const auto&) {
      runs += request.step == Step::measure ? 1 : 0;
      return timed(request, 1e6 + scatter_ns * (runs * 3 % 5));
    });
    target.start_time = std::chrono::milliseconds(20);
    EXPECT_EQ(runs_of(run(target, 1).at(0)) > 4, further);
  }
}

TEST_F(Scheduling, SidesTakeTurnsAndStopOnceTheVerdictIsClear) {
  const FakeTarget fast([](const Request& request, const auto&) { return timed(request, 1e6); });
  const FakeTarget slow([](const Request& request, const auto&) { return timed(request, 2e6); });
  const std::vector<Result> results = run({&fast, &slow}, 1, UntilDecided({}, kAbMostRuns));
  EXPECT_THAT(sides_in_order, ElementsAre(0, 1, 1, 0, 0, 1, 1, 0));
  EXPECT_EQ(against_first(results, {}).at(0).cases.at(0).verdict, Verdict::slower);
}

TEST_F(Scheduling, AFailureIsPutDownToCompanyOnlyIfItIsThenRepeated) {
  bool failed = false;
  const FakeTarget target([&](const Request& request, const std::vector<Request>& before) {
    const bool in_company = !before.empty() && id_of(before[0]) != id_of(request);
    const std::int64_t id = id_of(request);
    const bool fails =
        (id == 1 && in_company) || id == 3 || (id == 5 && !std::exchange(failed, true));
    return fails ? wrong() : timed(request, 1e6);
  });
  const std::vector<Case> cases = run(target, 6);
  EXPECT_THAT(codes_of(cases[1]), ElementsAre("wrong_result", "order_dependent"));
  EXPECT_THAT(codes_of(cases[3]), ElementsAre("wrong_result"));
  EXPECT_THAT(codes_of(cases[5]), ElementsAre("wrong_result", "intermittent"));
  for (const int id : {0, 2, 4}) EXPECT_EQ(runs_of(cases.at(id)), 4);
}

}  // namespace
}  // namespace harness::test
