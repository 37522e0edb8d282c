#include "support/planted.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using Why = GpuProgram;

TEST_F(Why, EveryPlantedBottleneckIsNamed) {
  const Ran ran = run(read_source("examples/bottlenecks/bottlenecks.json"), "");
  if (has_diagnosis(ran.result.cases.at(0), "counters_denied")) GTEST_SKIP() << ran.out;
  expect_all_verified(ran);
  ASSERT_EQ(ran.result.cases.size(), std::size(kPlanted));
  for (std::size_t i = 0; i < std::size(kPlanted); ++i) {
    const Bottleneck found = ran.result.cases[i].kernels.at(0).bottleneck.value_or(Bottleneck{});
    EXPECT_THAT(found.bound + " " + found.cause.code, HasSubstr(kPlanted[i].second));
  }
}

TEST_F(Why, WithoutCuptiOnlyTheCountersAreLost) {
  const Ran ran =
      run(R"({"plugin": "twice", "modes": ["counters", "timing"]})", "", "HARNESS_NO_CUPTI=1");
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(has_diagnosis(ran.result.cases.at(0), "counters_unavailable"));
  EXPECT_TRUE(ran.result.cases.at(1).timing);
}

TEST_F(Why, AGraphIsRefusedAsOneAndTheNextCaseIsCounted) {
  const Ran ran = run(
      R"({"plugin": "shapes", "modes": "counters", "params": {"shape": ["graph", "plain"]}})", "");
  EXPECT_THAT(diagnoses(ran.result.cases.at(0)), HasSubstr("runs a CUDA graph"));
  if (has_diagnosis(ran.result.cases.at(1), "counters_denied")) GTEST_SKIP() << ran.out;
  EXPECT_TRUE(ran.result.cases.at(1).kernels.at(0).bottleneck);
}

TEST_F(Why, ATimedKernelHasItsHashAndItsTimeInEachRun) {
  const Ran ran =
      run(R"({"plugin": "twice", "params": {"n": [1000, 1000000]}})", "--runs 4 --budget 0");
  expect_all_verified(ran);
  for (const Case& each : ran.result.cases) {
    const Kernel& kernel = each.kernels.at(0);
    EXPECT_EQ(kernel.code_hash.size(), 16);
    EXPECT_EQ(kernel.code_hash, ran.result.cases[0].kernels.at(0).code_hash);
    EXPECT_EQ(kernel.instructions.at("global_store"), 1);
    EXPECT_THAT(kernel.run_ns, testing::AllOf(testing::SizeIs(4), testing::Each(testing::Gt(0))));
  }
}

}  // namespace
}  // namespace harness::test
