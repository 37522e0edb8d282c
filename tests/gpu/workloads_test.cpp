// The shipped workloads on a real GPU.
#include "support/program.hpp"

namespace harness::test {
namespace {

using GpuWorkloads = GpuProgram;
// These allocate managed memory, so they have a label of their own.
class Managed : public GpuProgram {
  void SetUp() override {
    GpuProgram::SetUp();
    if (std::getenv("HARNESS_NO_MANAGED") != nullptr) GTEST_SKIP() << "HARNESS_NO_MANAGED is set";
  }
};

TEST_F(GpuWorkloads, AwkwardSizesAreRight) {
  expect_all_verified(run(read_source("tests/awkward_sizes.json"), "--budget 0"));
}

TEST_F(GpuWorkloads, AllAreCleanUnderEveryChecker) {
  expect_all_verified(run(read_source("tests/awkward_sizes.json"),
                          "--mode memcheck,racecheck,initcheck,synccheck"));
}

TEST_F(GpuWorkloads, BothMtgpFormsGiveTheKnownCount) {
  const Ran ran = run(read_source("configs/mtgp.json"), "--mode timing --budget 0");
  expect_all_verified(ran);
  for (const Case& each : ran.result.cases) {
    EXPECT_EQ(to_text(each.metrics.at("low_bit_count")), "819194025");
  }
}

TEST_F(GpuWorkloads, SplittingMonteCarloKeepsItsBits) {
  const Ran ran = run(
      R"({"plugin": "monte_carlo", "params": {"variant": ["xorwow", "philox", "tuned"], "slice": [0, 12], "streams": [1, 3]}})",
      "--budget 0");
  expect_all_verified(ran);
  for (std::size_t i = 3; i < ran.result.cases.size(); ++i) {
    EXPECT_EQ(ran.result.cases[i].output_digest, ran.result.cases[i % 3].output_digest)
        << to_text(ran.result.cases[i]);
  }
}

TEST_F(GpuWorkloads, TheExamplesPass) {
  expect_all_verified(run(read_source("examples/twice/twice.json"), "--budget 0"));
  if (!exists(build_dir() / "lib/harness/plugins/gemm.so")) GTEST_SKIP() << "no cuBLAS";
  expect_all_verified(run(read_source("examples/gemm/gemm.json"), "--budget 0"));
}

TEST_F(GpuWorkloads, ASourceFilesPrivateKernelsRun) {
  write("own.cu", read_source("examples/bottlenecks/bottlenecks.cu"));
  expect_all_verified(run(R"({"plugin": "own.cu", "params": {"kind": ["streaming", "fp32"]}})",
                          "--budget 0", "XDG_CACHE_HOME=$PWD"));
}

TEST_F(Managed, AddIsRightInManagedAndPrefetchedMemory) {
  const Ran ran = run(R"({"plugin": "managed_add", "modes": ["timing", "memcheck"],
      "params": {"variant": ["grid", "tuned"], "memory": ["managed", "prefetched"], "n": [1, 1000003], "random": true}})",
                      "");
  EXPECT_EQ(ran.status, 0) << ran.out;
  EXPECT_TRUE(ran.result.cases.at(0).verified);
}

TEST_F(Managed, EachLaunchMovesItsPagesFromTheHost) {
  const Ran ran = run(R"({"plugin": "managed_add", "modes": "profile"})", "");
  EXPECT_THAT(ran.only().profile.value().unified_memory,
              testing::Contains(testing::Field(&Activity::name, "host to device")));
}

}  // namespace
}  // namespace harness::test
