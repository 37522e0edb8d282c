// Timers on a real GPU. The work spins for a known number of cycles, so these check that none of it
// is missed; how little the timers add is for the benchmarks to show.
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using GpuTiming = GpuProgram;

constexpr const char* kShapes = R"({"plugin": "shapes", "params": {"us": [5, 200], "launches": 2,
    "shape": ["plain", "graph", "two_streams", "other_stream", "default_stream", "synchronising"]}})";

void expect_whole(const Case& result) {
  ASSERT_TRUE(result.timing) << to_text(result) << "\n" << diagnoses(result);
  const double work_ns = 2e3 * std::get<double>(result.params.at("us"));
  for (const auto& [timer, runs] : result.timing->runs) {
    for (const Run& run : runs) {
      EXPECT_GE(*std::min_element(run.begin(), run.end()), 0.9 * work_ns)
          << to_text(result) << " " << name_of(timer);
    }
  }
  const std::string shape = to_text(result.params.at("shape"));
  EXPECT_EQ(result.timing->runs.contains(Timer::events), shape != "other_stream")
      << to_text(result);
  EXPECT_TRUE(shape != "synchronising" || result.timing->timer == Timer::wall);
}

TEST_F(GpuTiming, NoShapeOfWorkIsMissed) {
  const Ran ran = run(kShapes, "--budget 0");
  ASSERT_EQ(ran.result.cases.size(), 12) << ran.err;
  for (const Case& each : ran.result.cases) expect_whole(each);
  EXPECT_EQ(ran.result.cases[0].timing->timer, Timer::cupti);
  EXPECT_EQ(ran.result.cases[0].kernels.at(0).calls, 2);
}

TEST_F(GpuTiming, NorWithoutCupti) {
  const Ran ran = run(kShapes, "--budget 0", "HARNESS_NO_CUPTI=1");
  ASSERT_EQ(ran.result.cases.size(), 12) << ran.err;
  for (const Case& each : ran.result.cases) {
    expect_whole(each);
    EXPECT_TRUE(has_diagnosis(each, "no_cupti"));
  }
}

TEST_F(GpuTiming, BlockingLaunchesAndEagerLoadingNeedNoFlag) {
  const Ran ran = run(R"({"plugin": "shapes", "params": {"launches": 2}, "workloads": [
      {"env": {"CUDA_LAUNCH_BLOCKING": 1}}, {"env": {"CUDA_MODULE_LOADING": "EAGER"}}]})",
                      "--budget 0");
  for (const Case& each : ran.result.cases) expect_whole(each);
  EXPECT_EQ(ran.result.cases.at(0).timing.value().timer, Timer::wall);
}

TEST_F(GpuTiming, TheCountedClockAgreesWithASpinOfKnownCycles) {
  const Ran ran = run(R"({"plugin": "shapes", "params": {"us": 1000}})", "--budget 0");
  const Timing& timing = ran.only().timing.value();
  const double cycles = 1000.0 * ran.result.environment.devices.at(0).clock_mhz;
  const double mhz = 1000 * cycles / timing.time_ns;
  EXPECT_THAT(timing.sm_clock_mhz,
              AllOf(testing::SizeIs(4),
                    testing::Contains(AllOf(testing::Gt(0.95 * mhz), testing::Lt(1.05 * mhz)))));
}

TEST_F(GpuTiming, RemovedWorkIsCalledImpossible) {
  const Ran ran =
      run(R"({"plugin": "nested_loops", "params": {"variant": "original"}})", "--budget 0");
  EXPECT_TRUE(has_diagnosis(ran.only(), kImpossibleThroughput));
}

TEST_F(GpuTiming, AKernelsLocalMemoryIsRecorded) {
  const Ran ran = run(R"({"plugin": "gpu_faults", "params": {"fault": "local"}})", "--budget 0");
  for (const Kernel& kernel : ran.only().kernels) {
    EXPECT_EQ(kernel.local_bytes, kernel.name.find("use_local") == std::string::npos ? 0 : 256)
        << kernel.name;
  }
  EXPECT_EQ(ran.only().kernels.size(), 2);
}

TEST_F(GpuTiming, AProfileHasKernelsCopiesCallsAndJit) {
  const Ran ran = run(R"({"modes": "profile", "workloads": [
      {"plugin": "thrust_sort", "params": {"copies": true}}, {"plugin": "sort_ptx_only"}]})",
                      "");
  const Case& sort = ran.result.cases.at(0);
  ASSERT_TRUE(sort.profile) << diagnoses(sort);
  EXPECT_GT(sort.kernels.at(0).registers, 0);
  EXPECT_GT(sort.kernels.at(0).occupancy, 0);
  using testing::Contains;
  using testing::Field;
  EXPECT_THAT(sort.profile->copies, Contains(AllOf(Field(&Activity::name, "host to device"),
                                                   Field(&Activity::bytes, 4 << 20))));
  EXPECT_THAT(sort.profile->api_calls, Contains(Field(&Activity::name, "cudaMalloc")));
  EXPECT_THAT(read(sort.profile->timeline),
              AllOf(HasSubstr("RadixSort"), Not(HasSubstr("harness::worker"))));
  const Startup& startup = ran.result.cases.at(1).startup.value();
  EXPECT_GT(startup.jit_ns, startup.jit_warm_ns);
  EXPECT_GT(startup.jit_warm_ns, 0);
}

}  // namespace
}  // namespace harness::test
