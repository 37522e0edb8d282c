// The tracer inside a program that plays the driver and CUPTI, from its calls to a run's outcome.
#include "config/command.hpp"
#include "support/program.hpp"
#include "target/command.hpp"

namespace harness::test {
namespace {

Outcome outcome_of_steps(const std::string& steps) {
  WorkloadConfig workload;
  workload.settings.command = split_words("fake-cuda " + steps, "steps");
  workload.settings.command[0] = build_dir() / "tests/fake-cuda";
  const CommandTarget target(workload, ".", {});
  Start how;
  how.device = DeviceKind::gpu;
  how.variables[kCuptiVariable] = "";  // for which the loader gives the program itself
  return target.start(how)->run({}, 60).value();
}

double busy_ns_of_steps(const std::string& steps) {
  return outcome_of_steps(steps).samples.at(Timer::cupti).at(0);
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

TEST(Tracer, AnOldCuptiIsNotedUnlessItKnowsTheProgramsRuntime) {
  if (has_gpu()) GTEST_SKIP() << "the real driver would give its own version";
  EXPECT_EQ(outcome_of_steps("old_cupti kernel").notes.at(0).code, "old_cupti");
  EXPECT_TRUE(outcome_of_steps("old_cupti cudaLaunchKernelExC kernel").notes.empty());
  EXPECT_TRUE(outcome_of_steps("kernel").notes.empty());
}

}  // namespace
}  // namespace harness::test
