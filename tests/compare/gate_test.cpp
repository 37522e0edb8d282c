// Regressions that must not pass, each beside the honest change that looks like it.
#include "compare/baseline.hpp"
#include "compare/times.hpp"
#include "compared.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

// One run for each time, in ms, with a little noise.
Case with_runs(const std::vector<double>& times) {
  Runs runs;
  runs.reserve(times.size());
  for (const double ms : times)
    runs.push_back({ms * 1e6 + 137.0 * static_cast<double>(runs.size())});
  return sampled(1, runs);
}

Case disturbed(Case each, std::vector<int> runs) {
  each.timing.value().disturbed_runs = std::move(runs);
  each.timing->disturbances = {"power cap"};
  return each;
}

Case impossible(Case each) {
  each.diagnoses.push_back({kImpossibleThroughput, "", ""});
  return each;
}

TEST(Gate, StrayRunsHideNothing) {
  const Compared compared(with_runs({1, 1, 1, 2, 1, 1, 1, 1}), timed(1, 1.19e6));
  EXPECT_EQ(compared.outcome(), "slower 1");
  EXPECT_NEAR(compared.made.cases[0].ratio.value().value, 1.19, 0.002);
  EXPECT_THAT(compared.said, HasSubstr("the old time leaves out 1 stray run"));
  EXPECT_EQ(Compared(with_runs({1, 3, 1, 2, 1, 1, 1, 1}), timed(1, 1.03e6)).outcome(), "slower 1");
  EXPECT_EQ(Compared(with_runs({1, 2, 1, 1}), with_runs({1.03, 1.03, 0.5, 1.03})).outcome(),
            "slower 1");
  // So many slow runs are no strays.
  EXPECT_EQ(Compared(timed(1, 1e6), with_runs({1, 2, 1, 2, 1, 2, 1, 1})).made.exit_status, 1);
}

TEST(Gate, LuckBetweenTwoLevelsIsNoChange) {
  EXPECT_EQ(Compared(with_runs({1, 1, 1, 1.12}), with_runs({1.12, 1.12, 1, 1.12})).outcome(),
            "inconclusive 0");
  EXPECT_EQ(Compared(with_runs({1, 1, 1, 1.03}), with_runs({1.03, 1.03, 1, 1.03})).outcome(),
            "inconclusive 0");
}

TEST(Gate, OnlyWhatDisturbedRunsAloneShowIsInconclusive) {
  const Case base = timed(1, 1e6);
  EXPECT_EQ(Compared(base, disturbed(timed(1, 1.09e6), {2})).outcome(), "slower 1");
  const Compared all(base, disturbed(timed(1, 1.05e6), {0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(all.outcome(), "inconclusive 0");
  EXPECT_THAT(all.said, HasSubstr("power cap"));
  const Case mostly = with_runs({1.05, 1.05, 1.05, 1.05, 1.05, 1.05, 1.05, 1});
  EXPECT_EQ(Compared(base, disturbed(mostly, {0, 1, 2, 3, 4, 5, 6})).outcome(), "inconclusive 0");
  const Case partly = with_runs({1.1, 1.1, 1.1, 1, 1, 1, 1, 1});
  EXPECT_EQ(Compared(disturbed(partly, {0, 1, 2}), timed(1, 1.04e6)).outcome(), "slower 1");
}

TEST(Gate, AFewTicksAreNoChangeOnAnyGrid) {
  for (const double tick_ns : {32, 1024}) {
    const auto at = [&](double ticks) {
      return sampled(1, Runs(8, harness::Run(6, ticks * tick_ns)));
    };
    EXPECT_EQ(Compared(at(19), at(20)).outcome(), "same 0");
    EXPECT_EQ(Compared(at(21), at(19)).outcome(), "same 0");
    EXPECT_THAT(Compared(at(19), at(21)).said, HasSubstr(fmt::format("ticks of {} ns", tick_ns)));
    EXPECT_EQ(Compared(at(19), at(23)).outcome(), "slower 1");
  }
}

TEST(Gate, NoClockTellsAFewNanosecondsApart) {
  EXPECT_EQ(Compared(timed(1, 131, 0.01, Timer::wall), timed(1, 151, 0.01, Timer::wall)).outcome(),
            "same 0");
}

TEST(Gate, AnIncompleteResultNeverPasses) {
  Result part = result_of({timed(1, 1e6)});
  part.complete = false;
  EXPECT_EQ(Compared(result_of({timed(1, 1e6)}), part).outcome(), "same 2");
  EXPECT_EQ(Compared(result_of({timed(1, 0.5e6)}), part).outcome(), "slower 1");
  EXPECT_EQ(Compared(part, result_of({timed(1, 1e6)})).outcome(), "same 0");
}

TEST(Gate, AFailureOfAnotherKindIsBroken) {
  const auto failed = [](const char* code, const char* message) {
    Case each = ended(1, Status::error);
    each.diagnoses = {{code, message, ""}};
    return each;
  };
  const Case wrong = failed("wrong_result", "in 'y', 2 are wrong");
  EXPECT_EQ(Compared(wrong, failed("wrong_result", "in 'y', 31 are wrong")).outcome(), "failing 0");
  EXPECT_EQ(Compared(wrong, failed("wrong_result", "in 'z', 2 are wrong")).outcome(), "broken 1");
  EXPECT_EQ(Compared(wrong, failed("input_changed", "'y' changed")).outcome(), "broken 1");
  EXPECT_EQ(Compared(failed("cuda_error", "a.cu:1: cudaErrorA"),
                     failed("cuda_error", "a.cu:1: cudaErrorB"))
                .outcome(),
            "broken 1");

  Case one = ended(1, Status::findings);
  one.findings = {{"race", "", "k", "a.cu", 8, "", "", 1}};
  Case two = one;
  two.findings.push_back({"race", "", "k", "a.cu", 9, "", "", 5});
  EXPECT_EQ(Compared(one, two).outcome(), "broken 1");
  EXPECT_EQ(Compared(two, one).outcome(), "failing 0");
  EXPECT_EQ(Compared(ended(1, Status::not_checked), one).outcome(), "broken 1");
}

TEST(Gate, WorkThatCannotHaveBeenDoneIsNoSpeed) {
  const Compared newly(timed(1, 1e6), impossible(timed(1, 1e3)));
  EXPECT_EQ(newly.outcome(), "broken 1");
  EXPECT_FALSE(newly.made.mean_ratio);
  EXPECT_EQ(Compared(impossible(timed(1, 1e3)), timed(1, 1e6)).outcome(), "fixed 0");
  const Compared both(impossible(timed(1, 2e3)), impossible(timed(1, 1e3)));
  EXPECT_EQ(both.outcome(), "inconclusive 0");
  EXPECT_FALSE(both.made.mean_ratio);

  Result result = result_of({timed(1, 1e6), impossible(timed(2, 1e3)), timed(3, 2e6)});
  for (Case& each : result.cases) each.baseline["n"] = std::int64_t{1};
  EXPECT_FALSE(speedups_in(result).contains(&result.cases[1]));
  EXPECT_EQ(speedups_in(result).size(), 2);
  for (Case& each : result.cases) each.baseline["n"] = std::int64_t{2};
  EXPECT_TRUE(speedups_in(result).empty());
}

TEST(Gate, ACheckThatRanOnNeitherSideComparesNothing) {
  const Case unchecked = ended(1, Status::not_checked);
  EXPECT_EQ(Compared(unchecked, unchecked).outcome(), "failing 2");
}

TEST(Gate, PeakMemoryThatChangedIsEvidence) {
  Case was = timed(1, 1e6);
  Case is = was;
  is.peak_device_bytes = 3 << 20;
  EXPECT_THAT(Compared(was, is).said, Not(HasSubstr("memory")));
  was.peak_device_bytes = 1 << 20;
  EXPECT_THAT(Compared(was, is).said, HasSubstr("peak device memory: 1.00 MiB -> 3.00 MiB"));
  EXPECT_EQ(Compared(was, is).outcome(), "same 0");
}

TEST(Gate, ABurstIsNotComparedWithASustainedLoad) {
  Case sustained = timed(1, 1.2e6);
  sustained.load = Load::sustained;
  const Compared compared(timed(1, 1e6), sustained);
  EXPECT_EQ(compared.outcome(), "not_comparable 2");
  EXPECT_THAT(compared.made.notes.at(0), HasSubstr("sustained"));
  EXPECT_EQ(Compared(result_of({timed(1, 1e6), sustained}), result_of({sustained, timed(1, 1e6)}))
                .outcome(),
            "same 0");
}

TEST(Gate, AWorstErrorThatGrewIsEvidence) {
  Case was = timed(1, 1e6);
  was.worst_error = {{"y", 1e-6}, {"z", 1e-6}, {"exact", 0}};
  Case is = was;
  is.worst_error = {{"y", 3e-4}, {"z", 1.2e-6}, {"exact", 0}};
  EXPECT_THAT(Compared(was, is).made.cases.at(0).evidence,
              testing::ElementsAre("worst error of y: 1e-06 -> 0.0003"));
}

TEST(Gate, APathMatchesWhetherOrNotItsFileHidesIt) {
  const auto with = [](const std::string& path) {
    Case each = timed(1, 1e6);
    each.params["file"] = path;
    return each;
  };
  EXPECT_EQ(Compared(with("~/in.bin"), with("/home/ann/in.bin")).outcome(), "same 0");
  EXPECT_EQ(Compared(with("/data/ann/in.bin"), with("/data/$USER/in.bin")).outcome(), "same 0");
  EXPECT_EQ(Compared(with("~/in.bin"), with("/home/ann/other.bin")).made.exit_status, 2);
}

TEST(Gate, FurtherRunsGoOnlyWhereTheyMayDecide) {
  const auto wanted = [](double noise, double slowdown) {
    const Compared compared(timed(1, 1e6, noise), timed(1, 1.001e6 * slowdown, noise));
    return more_runs_may_decide(compared.made.cases.at(0), 64);
  };
  EXPECT_FALSE(wanted(0.001, 1));  // decided
  EXPECT_TRUE(wanted(0.02, 1));
  EXPECT_FALSE(wanted(0.1, 1));  // it would take hundreds
  EXPECT_TRUE(wanted(0.1, 1.06));
}

TEST(Baseline, ASpeedIsTakenOnOneTimer) {
  Result result = result_of({timed(1, 1.58e6, 0.001, Timer::events), timed(2, 33'700)});
  result.cases[1].timing.value().runs[Timer::events] = {{37'000}, {37'001}};
  result.cases[1].baseline["n"] = std::int64_t{1};
  EXPECT_NEAR(speedups_in(result).at(&result.cases[1]).ratio.value().value, 1.58e6 / 37'000.5,
              1e-6);
}

}  // namespace
}  // namespace harness::test
