// What the probe concludes, and how the sampler queues and reads its samples, on a scripted GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "scripted_gpu.hpp"
#include "worker/verify/verified_setup.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::SizeIs;

class Sampler : public testing::Test {
 protected:
  // A workload that copies one seeded integer, after its first launch.
  void SetUp() override {
    static harness_plugin plugin{};
    current = this;
    plugin.setup = [](const harness_host* host, harness_workload* workload) {
      harness_buffer_spec spec{};
      spec.name = "x";
      spec.element = HARNESS_ELEMENT_INTEGER;
      spec.element_bytes = 8;
      spec.count = 1;
      current->x = static_cast<std::int64_t*>(host->allocate(host->self, &spec)->data);
      spec.name = "y";
      spec.role = HARNESS_ROLE_OUTPUT;
      current->y = static_cast<std::int64_t*>(host->allocate(host->self, &spec)->data);
      current->true_value = *current->x;
      workload->gpu = [](void*) {
        *current->y = *current->x;
        current->gpu.launch(*current->x == current->true_value);
        return 0;
      };
      return 0;
    };
    setup.create(plugin);
    setup.launch_once();
    setup.verify();
  }

  Plan probe(bool traces = true) {
    sampler.emplace(gpu, gpu.memory(), traces ? &gpu : nullptr);
    return sampler->probe(setup, Cache::cold, outcome);
  }

  // With a plan of its own, since the host's pace here is not the script's.
  Plan sample(Plan plan, Place place = {0, 1}) {
    if (!sampler) sampler.emplace(gpu, gpu.memory(), &gpu);
    plan.launch_ns = 20e3;
    plan.allowance_ns = 1e9;
    gpu.log.clear();
    sampler->sample(setup, plan, Cache::cold, place, outcome);
    EXPECT_TRUE(setup.collect());
    return plan;
  }

  static inline Sampler* current = nullptr;
  std::int64_t* x = nullptr;
  std::int64_t* y = nullptr;
  std::int64_t true_value = 0;
  ScriptedGpu gpu;
  Params params;
  Outcome outcome;
  worker::VerifiedSetup setup{gpu, params, {}, outcome};
  std::optional<worker::GpuSampler> sampler;
};

TEST_F(Sampler, APlainLaunchNeedsOneQueueAndGetsEveryTimer) {
  gpu.script.kernels = 3;
  const Plan plan = probe();
  EXPECT_FALSE(plan.wall_only || plan.escapes);
  EXPECT_TRUE(plan.one_queue);
  EXPECT_EQ(plan.operations, 3);
  EXPECT_EQ(outcome.kernels.at(0).calls, 3);

  sample(plan);
  EXPECT_THAT(outcome.samples.at(Timer::cupti), AllOf(SizeIs(12), Each(30'000)));
  EXPECT_THAT(outcome.samples.at(Timer::events), AllOf(SizeIs(6), Each(33'000)));
  EXPECT_THAT(outcome.samples.at(Timer::wall), SizeIs(3));
}

TEST_F(Sampler, ALaunchThatWaitsIsTimedByTheWallClockAndTracedOnlyForItsShare) {
  gpu.script.blocks = true;
  const Plan plan = probe();
  EXPECT_TRUE(plan.wall_only);
  EXPECT_FALSE(plan.one_queue);
  sample(plan);
  EXPECT_FALSE(outcome.samples.contains(Timer::cupti));
  EXPECT_THAT(outcome.series.at(kDeviceNs), AllOf(SizeIs(3), Each(10'000)));
}

TEST_F(Sampler, WorkOnAnotherStreamGetsNoEvents) {
  gpu.script.leaves_stream_every = 1;
  EXPECT_TRUE(sample(probe()).escapes);
  EXPECT_FALSE(outcome.samples.contains(Timer::events));
}

TEST_F(Sampler, WorkThatLeavesTheStreamOnlyAtTimesIsFoundWhileSampling) {
  gpu.script.leaves_stream_every = 7;
  const Plan plan = probe();
  EXPECT_FALSE(plan.escapes);
  EXPECT_TRUE(sample(plan).escapes);
  EXPECT_FALSE(outcome.samples.contains(Timer::events));
}

TEST_F(Sampler, NoWorkAndALeakFail) {
  const auto fault_of = [&](const GpuScript& script) {
    gpu.script = script;
    try {
      probe();
    } catch (const Failure& failure) {
      return std::pair(failure.fault, failure.leaked_bytes);
    }
    return std::pair(Fault::error, std::int64_t{0});
  };
  EXPECT_EQ(fault_of({.kernels = 0}).first, Fault::no_gpu_work);
  EXPECT_EQ(fault_of({.leaked_bytes = 512}), std::pair(Fault::leak, std::int64_t{512}));
}

TEST_F(Sampler, WithoutATraceOrWithLostRecordsEventsRemain) {
  sample(probe(false));
  EXPECT_FALSE(outcome.samples.contains(Timer::cupti));
  gpu.script.loses_records = true;
  sample(probe());
  EXPECT_FALSE(outcome.samples.contains(Timer::cupti));
  EXPECT_THAT(outcome.samples.at(Timer::events), AllOf(SizeIs(12), Each(13'000)));
}

TEST_F(Sampler, EachSampleFollowsADecoyThatIsInNoTime) {
  outcome.state.followed = {{"x", 1}};
  const Plan plan = probe();
  EXPECT_EQ(outcome.kernels.at(0).total_ns, 10'000);
  sample(plan);
  EXPECT_THAT(gpu.log, testing::MatchesRegex("(\\[?dfL\\]?)+"));
  EXPECT_THAT(outcome.samples.at(Timer::cupti), AllOf(SizeIs(12), Each(10'000)));
  EXPECT_THAT(outcome.samples.at(Timer::events), Each(13'000));
  EXPECT_THAT(outcome.kernel_ns.begin()->second, AllOf(SizeIs(12), Each(10'000)));
}

TEST_F(Sampler, TheGpuIsHeldWhileABatchIsQueuedAndOutputsThatDifferGoOneAtATime) {
  const Plan shown{.operations = 1, .shown = Timer::cupti, .samples_wanted = 12};
  sample(shown, {2, 3});
  EXPECT_EQ(gpu.log, "[fLfLfLfL]");
  outcome.state.followed = {{"x", 1}};
  sample({.operations = 500, .shown = Timer::cupti, .samples_wanted = 3}, {2, 3});
  EXPECT_EQ(gpu.log, "d[fL]");  // both would overfill the driver's queue
  outcome.state.followed.clear();
  outcome.state.varies = true;
  sample(shown, {2, 3});
  EXPECT_EQ(gpu.log, "[fL][fL][fL][fL]");
}

}  // namespace
}  // namespace harness::test
