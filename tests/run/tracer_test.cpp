// The tracer inside a program that plays the driver and CUPTI, from its calls to a run's outcome.
#include "config/command.hpp"
#include "support/program.hpp"
#include "target/command.hpp"

namespace harness::test {
namespace {

Outcome outcome_of_steps(const std::string& steps, const Scope& scope = {}) {
  WorkloadConfig workload;
  workload.settings.config = build_dir() / "tests/programs/none.json";  // it runs in that folder
  workload.settings.scope = scope;
  workload.settings.command = split_words("fake-cuda " + steps, "steps");
  workload.settings.command[0] = build_dir() / "tests/fake-cuda";
  const CommandTarget target(workload, ".", {});
  Start how;
  how.device = DeviceKind::gpu;
  how.variables[kCuptiVariable] = "";  // for which the loader gives the program itself
  return target.start(how)->run({}, 60).value();
}

double busy_ns_of_steps(const std::string& steps, const Scope& scope = {}) {
  return outcome_of_steps(steps, scope).samples.at(Timer::cupti).at(0);
}

TEST(Tracer, ALaunchThatIsCapturedIntoAGraphNeedsNoRecord) {
  EXPECT_EQ(busy_ns_of_steps(
                "cuStreamBeginCaptureToGraph cuLaunchCooperativeKernel cuStreamEndCapture kernel"),
            100);
  EXPECT_EQ(outcome_of_steps("cuLaunchCooperativeKernel kernel").notes.at(0).code, "partial_trace");
}

TEST(Tracer, TheProfilersRegionHoldsKernelsAndPeerCopies) {
  EXPECT_EQ(
      busy_ns_of_steps("kernel peer_copy cuProfilerStart kernel peer_copy cuProfilerStop kernel"),
      200);
  EXPECT_EQ(busy_ns_of_steps("kernel kernel cuProfilerStart cuProfilerStop kernel"), 300);
}

TEST(Tracer, AProcessThatSkipsItsExitHandlersKeepsItsWorkAndItsMemory) {
  const Outcome outcome = outcome_of_steps("allocate kernel allocate _exit");
  EXPECT_EQ(outcome.samples.at(Timer::cupti).at(0), 100);
  EXPECT_EQ(outcome.peak_device_bytes, 1024);
}

TEST(Tracer, ARangeHoldsWhatIsNestedInItHoweverManyOthersCameFirst) {
  if (outcome_of_steps("push=a kernel pop").kernels.at(0).range.empty())
    GTEST_SKIP() << "no NVTX headers";
  std::string steps;
  for (int i = 0; i < 120; ++i) steps += "push=warm" + std::to_string(i) + " kernel pop ";
  steps +=
      "push=step kernel push=step push=inner peer_copy pop pop kernel pop kernel start=step kernel "
      "end kernel";
  EXPECT_EQ(busy_ns_of_steps(steps, {.range = "step"}), 400);
}

TEST(Tracer, CodesUnderOneNameHaveTheirOwnRows) {
  const std::string three = outcome_of_steps("3.cubin").kernels.at(0).code_hash;
  const std::vector<Kernel> rows =
      outcome_of_steps("3.cubin 5.cubin 3.cubin 3.cubin 5.cubin kernel").kernels;
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0].calls, 3);
  EXPECT_EQ(rows[0].code_hash, three);
  EXPECT_FALSE(rows[1].opcodes.empty());
  EXPECT_TRUE(rows[2].opcodes.empty());  // its module is not known, so it may be either
  EXPECT_FALSE(rows[2].code_hash.empty());
}

TEST(Tracer, AnOldCuptiIsNotedUnlessItKnowsTheProgramsRuntime) {
  if (has_gpu()) GTEST_SKIP() << "the real driver would give its own version";
  EXPECT_EQ(outcome_of_steps("old_cupti kernel").notes.at(0).code, "old_cupti");
  EXPECT_TRUE(outcome_of_steps("old_cupti cudaLaunchKernelExC kernel").notes.empty());
  EXPECT_TRUE(outcome_of_steps("kernel").notes.empty());
}

}  // namespace
}  // namespace harness::test
