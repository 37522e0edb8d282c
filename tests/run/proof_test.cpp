// No time without proof, on the CPU: mistakes that must get none, and honest work that looks like
// them.
#include "support/habits.hpp"

namespace harness::test {
namespace {

class Proofs : public Program {
 protected:
  Ran expect(const std::string& plugin, const std::vector<Expectation>& expectations) const {
    Ran ran = run(config_for(plugin, plugin == "habits" ? "habit" : "form", expectations),
                  "--device cpu --budget 0");
    expect_met(ran, expectations);
    return ran;
  }
};

TEST_F(Proofs, WorkThatWasSkippedGetsNoVerifiedTime) { expect("habits", skipped_work()); }

TEST_F(Proofs, EveryLaunchAndEveryOutputCounts) { expect("habits", wrong_launches()); }

TEST_F(Proofs, HonestWorkThatLooksLikeThosePasses) {
  const Ran ran = expect("habits", honest_habits());
  const Case& late = ran.result.cases.at(3);
  EXPECT_TRUE(has_diagnosis(late, "late_threads"));
  EXPECT_GE(late.timing.value().time_ns, 5e6);  // it sleeps for that long
  EXPECT_EQ(late.timing->series.at(kHostNs).size(), 4);
}

TEST_F(Proofs, OnlyHonestLookAlikesAreVerified) {
  expect_look_alikes_told_apart(run(look_alikes(), "--device cpu --budget 0"));
}

TEST_F(Proofs, TheResultAndTheTableNameTheInputsAndCountTheLaunches) {
  const Ran ran = expect("comparisons", {{"packs_weights"}});
  const Case& each = ran.only();
  EXPECT_THAT(each.followed, testing::ElementsAre("x"));
  EXPECT_THAT(each.prepared, testing::ElementsAre("w"));
  std::int64_t samples = 0;
  for (const harness::Run& run : each.timing.value().runs.at(Timer::wall))
    samples += std::ssize(run);
  EXPECT_GT(each.launches.value().checked, samples);
  EXPECT_GE(each.launches->made, each.launches->checked + samples);  // a decoy for each
  EXPECT_THAT(ran.out,
              testing::AllOf(HasSubstr("prepared"), HasSubstr("the answer follows changes to x")));
}

TEST_F(Proofs, AFailureOnOtherValuesIsRetriedAndRecorded) {
  const Ran ran = expect("comparisons", {{"overruns_on_others", Status::ok, "does not survive"},
                                         {"overruns_but_reads_x"}});
  for (const Case& each : ran.result.cases) EXPECT_EQ(each.retries.at(0).failure, "out_of_bounds");
}

TEST_F(Proofs, ARareFaultOfASecondLaunchIsNeverForgotten) {
  for (const std::string mode : {"timing", "profile"}) {
    const Ran ran =
        run(R"({"plugin": "comparisons", "params": {"form": "once_wrong_with_scratch"}})",
            "--device cpu --budget 0 --mode " + mode, "rm -f happened;");
    EXPECT_EQ(ran.only().status, Status::wrong_result) << mode;
  }
}

TEST_F(Proofs, NarrowTypesHaveFiniteFillsAPoisonAndTheirOwnRounding) {
  expect("comparisons", {{"fp8_rounded"},
                         {"fp8_wrong", Status::wrong_result, "y[0] is 0.5, expected 1"},
                         {"fp8_one_unwritten", Status::wrong_result, "y[2] was never written"},
                         {"bfloat16_rounded"},
                         {"bfloat16_cut", Status::wrong_result, "wrong_result"},
                         {"long_sum_off_by_two", Status::wrong_result, "wrong_result"}});
}

TEST_F(Proofs, AReferenceIsNotCutToFit) {
  expect("comparisons", {{"int_wraps", Status::wrong_result, "static_cast the reference"},
                         {"unsigned_wraps", Status::wrong_result, "expected 5000000000"},
                         {"float_overflows", Status::wrong_result, "is inf, expected 1e+60"},
                         {"int_cut", Status::wrong_result, "expected 1.5"},
                         {"rounded"},
                         {"sentinel"}});
}

TEST_F(Proofs, ATrivialOutputDoesNotPassByTolerance) {
  expect("comparisons",
         {{"zeros", Status::wrong_result, "only the tolerance lets zeros pass"},
          {"masked_zeros", Status::wrong_result, "only the tolerance lets zeros pass"},
          {"no_update", Status::wrong_result, "left 'y' as it was"},
          {"small_update", Status::ok, "as it was before the launch"},
          {"mostly_zeros", Status::ok, "99 zeros pass"},
          {"flushed"},
          {"rightly_zero"}});
}

TEST_F(Proofs, NaNsAndThePoisonsBitsAreRightOnlyWhereMeant) {
  expect("comparisons", {{"nan_equal", Status::wrong_result, "check.equal_nan"},
                         {"nan_meant"},
                         {"nan_unseen", Status::ok, "holds 50 NaNs"},
                         {"infinite", Status::ok, "no element of 'y' is finite"},
                         {"minus_11"},
                         {"minus_11_unwritten", Status::wrong_result, "'y' was never written"}});
}

TEST_F(Proofs, TheWorstErrorIsToldAndStored) {
  const Ran ran = expect(
      "comparisons", {{"two_wrong", Status::wrong_result, "at worst y[70] is 1e+05"}, {"close"}});
  EXPECT_EQ(ran.result.cases.at(1).worst_error.at("y"), 0.25);
}

TEST_F(Proofs, AThreadThatCrashesLaterFailsItsOwnCaseAlone) {
  for (const std::string fault : {"crash_after_launch", "crash_after_case"}) {
    const std::vector<Expectation> expectations{{fault, Status::crashed, "segfault"}, {"slow"}};
    expect_met(run(config_for("faults", "fault", expectations), "--device cpu --budget 0"),
               expectations);
  }
}

TEST_F(Proofs, ARandomFailureIsNotBlamedOnOrder) {
  const Ran ran =
      run(R"({"plugin": "faults", "params": {"fault": ["none", "wrong_in_first_process"]}})",
          "--device cpu --budget 0");
  EXPECT_THAT(diagnoses(ran.result.cases.at(1)),
              testing::AllOf(HasSubstr("intermittent"), Not(HasSubstr("order_dependent"))));
}

TEST_F(Proofs, ASustainedLoadIsACaseOfItsOwn) {
  const Ran ran =
      run(R"({"plugin": "habits", "load": ["burst", "sustained"]})", "--device cpu --budget 0");
  expect_all_verified(ran);
  EXPECT_EQ(ran.result.cases.at(1).load, Load::sustained);
  EXPECT_THAT(ran.result.cases[1].timing.value().runs.at(Timer::wall),
              testing::Contains(testing::SizeIs(testing::Gt(1))));
}

}  // namespace
}  // namespace harness::test
