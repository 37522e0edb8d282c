// What the tracer in a command concludes, from spans and calls made by hand.
#include "cuda/trace/totals.hpp"

#include "cuda/trace/call_log.hpp"
#include "diagnose/failure.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

Span launch(std::string_view name, std::uint64_t ns, std::int64_t blocks = 1) {
  return {.name = name,
          .start_ns = 100,
          .end_ns = 100 + ns,
          .grid = {blocks, 1, 1},
          .block = {1, 1, 1}};
}

TEST(Totals, AKernelHasOneRowInEachRangeWhateverItsGeometries) {
  Totals totals;
  for (int i = 0; i < 1000; ++i) totals.add(launch("k", 10, 1 + i * 7 % 1000), "");
  totals.add(launch("k", 50), "step");
  const std::vector<Kernel> kernels = totals.kernels();
  ASSERT_EQ(kernels.size(), 2U);
  EXPECT_EQ(kernels[0].calls, 1000);
  EXPECT_EQ(kernels[0].total_ns, 10'000);
  EXPECT_EQ(kernels[0].grid[0], 1000);
  EXPECT_EQ(kernels[1].range, "step");
}

TEST(Totals, TooManyRowsLoseTheirRangesButNoTime) {
  Totals totals;
  for (int i = 0; i < 3000; ++i) totals.add(launch("k", 10), std::to_string(i));
  ASSERT_EQ(totals.kernels().size(), 1U);
  EXPECT_EQ(totals.kernels()[0].total_ns, 30'000);
}

TEST(Totals, OverlapsCountOnceAndGapsNotAtAll) {
  EXPECT_EQ(coverage_of({{500, 600}, {100, 300}, {150, 200}, {250, 350}}).busy_ns, 350U);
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
