// No time without proof, on a real GPU.
#include "support/habits.hpp"

namespace harness::test {
namespace {

class GpuProofs : public GpuProgram {
 protected:
  void expect(const std::vector<Expectation>& expectations) const {
    expect_met(run(config_for("habits", "habit", expectations), "--budget 0"), expectations);
  }
};

TEST_F(GpuProofs, WorkThatWasSkippedGetsNoVerifiedTime) { expect(skipped_work()); }

TEST_F(GpuProofs, EveryLaunchAndEveryOutputCounts) { expect(wrong_launches()); }

TEST_F(GpuProofs, HonestWorkThatLooksLikeThosePasses) { expect(honest_habits()); }

// These kernels take about 6 µs, which the wall clock cannot tell from none.
TEST_F(GpuProofs, BriefWorkThatWasSkippedIsNotVerified) {
  std::vector<Expectation> skipping;
  for (const std::string habit : {"memo", "half_memo", "static_memo", "every_second"})
    skipping.push_back({habit + "+brief", Status::ok, "work_not_proved"});
  skipping.push_back({"every_sixth+brief+warmed", Status::ok, "work_not_proved"});
  expect(skipping);
}

TEST_F(GpuProofs, BriefHonestWorkPasses) {
  std::vector<Expectation> honest = honest_habits();
  for (Expectation& each : honest)
    each.value.insert(std::min(each.value.find('+'), each.value.size()), "+brief");
  expect(honest);
}

TEST_F(GpuProofs, OnlyHonestLookAlikesAreVerified) {
  expect_look_alikes_told_apart(run(look_alikes(), "--budget 0"));
}

TEST_F(GpuProofs, LibraryCallsThatPlanAreVerifiedAndThoseThatSaveAreNot) {
  if (!exists(build_dir() / "tests/plugins/library_calls.so")) GTEST_SKIP() << "no libraries";
  const Ran ran = run(R"({"plugin": "library_calls", "params": {"cheats": [false, true],
      "way": ["product", "sparse", "transform", "selection"]}})",
                      "--budget 0");
  ASSERT_EQ(ran.result.cases.size(), 8);
  for (const Case& each : ran.result.cases) {
    EXPECT_NE(each.verified, std::get<bool>(each.params.at("cheats")))
        << to_text(each) << diagnoses(each);
  }
}

TEST_F(GpuProofs, PeakMemoryIsTheWorkloadsAlone) {
  const Ran ran = run(R"({"plugin": "twice", "params": {"n": 1000000}})", "--budget 0");
  EXPECT_EQ(ran.only().peak_device_bytes, 8'000'000);
}

// Each spins for a millisecond, so none of this depends on the machine's speed.
TEST_F(GpuProofs, WorkOutsideTheStreamIsInTheTime) {
  const Ran ran = run(
      R"({"plugin": "hidden_time", "params": {"where": ["host", "callback", "every_third_aside"]}})",
      "--budget 0");
  expect_all_verified(ran);
  for (const Case& each : ran.result.cases) {
    EXPECT_GE(each.timing.value().time_ns, 0.9e6) << to_text(each);
    EXPECT_EQ(each.timing->series.at(kHostNs).size(), 4) << to_text(each);
    EXPECT_EQ(each.timing->series.at(kDeviceNs).size(), 4) << to_text(each);
  }
}

// Its kernel is short, and the pool maps and unmaps 256 MiB around it.
TEST_F(GpuProofs, TakingMemoryFromThePoolIsInTheTime) {
  const Ran ran = run(R"({"plugin": "hidden_time", "params": {"where": "pool"}})", "--budget 0");
  expect_all_verified(ran);
  EXPECT_EQ(ran.only().timing.value().timer, Timer::wall);
}

TEST_F(GpuProofs, ALaunchMayRewriteTheHostMemoryThatItCopies) {
  expect_all_verified(
      run(R"({"plugin": "hidden_time", "params": {"where": "staging"}})", "--budget 0"));
}

TEST_F(GpuProofs, NoSettingOutlivesASetUp) {
  expect_all_verified(
      run(R"({"plugin": "hidden_time", "params": {"where": "settings"}})", "--budget 0"));
}

TEST_F(GpuProofs, NoPinnedLineOutlivesASetUp) {
  expect_all_verified(
      run(R"({"plugin": "pinned_lines", "cache": ["warm", "cold"]})", "--budget 0"));
}

TEST_F(GpuProofs, ASustainedLoadRecordsClockPowerAndEnergy) {
  const Ran ran = run(R"({"plugin": "shapes", "load": "sustained"})", "--budget 0");
  expect_all_verified(ran);
  const Timing& timing = ran.only().timing.value();
  EXPECT_EQ(timing.sm_clock_mhz.size(), 4);
  EXPECT_THAT(timing.series.at(kPowerW), testing::Each(testing::Gt(1)));
  EXPECT_THAT(timing.series.at(kEnergyJ), testing::Each(testing::Gt(0)));
}

}  // namespace
}  // namespace harness::test
