// What the tracer in a command concludes, from spans and calls made by hand.
#include "cuda/trace/totals.hpp"

#include "cuda/trace/call_log.hpp"
#include "diagnose/failure.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

Kernel launch(const char* range, double ns, std::int64_t blocks = 1) {
  return {.name = "k",
          .calls = 1,
          .total_ns = ns,
          .grid = {blocks, 1, 1},
          .block = {1, 1, 1},
          .range = range};
}

TEST(Totals, AKernelHasOneRowInEachRangeWhateverItsGeometries) {
  Totals totals;
  for (int i = 0; i < 1000; ++i) totals.add(launch("", 10, 1 + i * 7 % 1000));
  totals.add(launch("step", 50));
  const std::vector<Kernel> kernels = totals.kernels();
  ASSERT_EQ(kernels.size(), 2U);
  EXPECT_EQ(kernels[0].calls, 1000);
  EXPECT_EQ(kernels[0].total_ns, 10'000);
  EXPECT_EQ(kernels[0].grid[0], 1000);
  EXPECT_EQ(kernels[1].range, "step");
}

TEST(Totals, TooManyRowsLoseTheirRangesButNoTime) {
  Totals totals;
  for (int i = 0; i < 3000; ++i) totals.add(launch(std::to_string(i).c_str(), 10));
  ASSERT_EQ(totals.kernels().size(), 1U);
  EXPECT_EQ(totals.kernels()[0].total_ns, 30'000);
}

TEST(Totals, OverlapsCountOnceAndGapsNotAtAll) {
  const std::vector<Busy> work{{500, 600}, {100, 300}, {150, 200}, {250, 350}, {200, 200}};
  EXPECT_THAT(shares_of(work), testing::ElementsAre(100, 150, 25, 75, 0));
}

TEST(Totals, AKernelThatStartsEarlyInItsStreamIsWaiting) {
  std::vector<Busy> work{
      {110, 320}, {100, 300}, {400, 500}, {.start_ns = 400, .end_ns = 510, .stream = 2}};
  remove_waiting(work);
  EXPECT_THAT(shares_of(work), testing::ElementsAre(200, 20, 50, 60));
}

TEST(Totals, ThePeakIsOfWhatAllProcessesHeldAtOnce) {
  const std::vector<MemoryChange> early{{3, 1, 0}, {1, 1, 70}, {2, 2, 10}, {4, 1, 20}, {6, 0, 0}};
  EXPECT_EQ(peak_bytes_of({early}), 80);
  EXPECT_EQ(peak_bytes_of({early, {{5, 1, 60}, {9, 0, 0}}}), 90);
  EXPECT_EQ(peak_bytes_of({early, {{7, 1, 60}, {8, 5, 0}}}), 80);
}

FailedCall refused() { return {"cudaLaunchKernel", 9, true}; }

TEST(CallLog, AFailedLaunchFailsTheProgramUntilItsOwnThreadAsks) {
  CallLog log;
  log.fail(1, refused());
  log.go_on();
  log.ask(2);
  EXPECT_FALSE(log.failure().value().handled);
  EXPECT_EQ(explain(*log.failure(), {}).code, "launch_limit");
  log.ask(1);
  EXPECT_TRUE(log.failure().value().handled);
  log.go_on();
  EXPECT_FALSE(log.failure());
  EXPECT_EQ(log.handled().at(0).message, "cudaErrorInvalidConfiguration");
}

TEST(CallLog, ASpoiledContextCannotBeHandled) {
  CallLog log;
  log.fail(1, {"cudaDeviceSynchronize", 700});
  log.ask(1);
  log.fail(1, refused());
  EXPECT_FALSE(log.failure().value().handled);
  EXPECT_EQ(explain(*log.failure(), {}).code, "illegal_address");
}

TEST(CallLog, AnErrorThatIsReturnedIsHandled) {
  CallLog log;
  log.fail(1, {"cudaMalloc", 2});
  log.fail(1, {"cudaMalloc", 2});
  EXPECT_TRUE(log.failure().value().handled);
  EXPECT_EQ(log.handled().at(0).count, 2);
}

}  // namespace
}  // namespace harness::test
