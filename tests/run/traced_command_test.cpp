// From what the tracer's ledger is told to what the user reads, with no GPU between them.
#include <csignal>

#include "compare/compared.hpp"
#include "helpers/inject/abrupt_end.hpp"
#include "helpers/inject/ledger.hpp"
#include "helpers/inject/roles.hpp"
#include "report/export/formats.hpp"
#include "report/views/documents.hpp"
#include "result/pool.hpp"
#include "support/program.hpp"
#include "target/command.hpp"
#include "target/injection.hpp"

namespace harness::test {
namespace {

using inject::Ledger;

class Ledgers : public Program {
 protected:
  static void run_kernel(Ledger& ledger, std::uint64_t start_ns, std::uint64_t end_ns,
                         inject::Origin origin = {}, const char* name = "_Z4spinv") {
    const auto id = static_cast<std::uint32_t>(start_ns);
    ledger.set_origin(id, origin);
    ledger.launched(false);
    ledger.add({.name = name, .start_ns = start_ns, .end_ns = end_ns, .correlation = id});
  }

  TracedRun sum(const TraceRules& rules = {}) const {
    Execution ran;
    ran.start_ns = 100;
    ran.wall_ns = 1e6;
    Start how;
    how.device = DeviceKind::gpu;
    how.variables[kCuptiVariable] = "libcupti.so";
    return read_traces(how, dir_, ran, rules);
  }

  void expect_partial(const char* words, bool escaped = false) const {
    const Outcome outcome = sum({.escaped = escaped}).outcome.value();
    EXPECT_FALSE(outcome.samples.contains(Timer::cupti));
    EXPECT_EQ(outcome.notes.at(0).code, "partial_trace");
    EXPECT_THAT(outcome.notes.at(0).message, HasSubstr(words));
  }
};

TEST_F(Ledgers, ProcessesAreSummedAndTheirOverlapCountsOnce) {
  for (const std::uint64_t start_ns : {1000, 1500}) {
    Ledger ledger(dir_);
    run_kernel(ledger, start_ns, start_ns + 1000);
    ledger.finish({}, {{"_Z4spinv", 8}});
  }
  const Ledger idle(dir_);  // it starts CUDA, does nothing, and never finishes
  const Outcome outcome = sum().outcome.value();
  EXPECT_EQ(outcome.samples.at(Timer::cupti).at(0), 1500);
  EXPECT_EQ(outcome.startup.setup_ns, 900);
  EXPECT_EQ(outcome.kernels.at(0).name, "spin()");
  EXPECT_EQ(outcome.kernels.at(0).total_ns, 1500);
  EXPECT_EQ(outcome.kernels.at(0).local_bytes, 8);
  expect_partial("without CUDA_INJECTION64_PATH", true);
}

TEST_F(Ledgers, WorkBeforeAnAbruptEndOrAfterTheReportIsMissed) {
  Ledger ledger(dir_);
  run_kernel(ledger, 1000, 2000);
  expect_partial("handed over");
  ledger.finish({}, {});
  EXPECT_TRUE(sum().outcome->notes.empty());
  run_kernel(ledger, 3000, 4000);
  expect_partial("handed over");
}

TEST_F(Ledgers, ALaunchWithNoRecordIsMissed) {
  Ledger ledger(dir_);
  run_kernel(ledger, 1000, 2000);
  ledger.launched(false);
  ledger.finish({}, {});
  expect_partial("1 kernels for 2 launches");
}

TEST_F(Ledgers, ARangeTheProfilerAndAPatternSelectTheWork) {
  Ledger ledger(dir_);
  run_kernel(ledger, 1000, 9000);
  run_kernel(ledger, 10'000, 10'001, {.in_range = 1});
  run_kernel(ledger, 11'000, 11'020, {.profiled = 1});
  run_kernel(ledger, 12'000, 12'300, {.in_range = 1, .profiled = 1}, "_Z4gemmi");
  ledger.set_origin(7, {.in_range = 1});
  ledger.add({.kind = Span::Kind::copy,
              .name = "memset",
              .start_ns = 20'000,
              .end_ns = 24'000,
              .correlation = 7});
  ledger.finish({}, {});
  const auto busy_ns = [&](const Scope& scope) {
    return sum({scope}).outcome->samples.at(Timer::cupti).at(0);
  };
  EXPECT_EQ(busy_ns({}), 320);
  EXPECT_TRUE(sum().outcome->scope.profiler);
  EXPECT_EQ(busy_ns({.range = "step"}), 4301);
  EXPECT_EQ(busy_ns({.range = "step", .kernel = "^gemm$"}), 300);
  EXPECT_EQ(busy_ns({.kernel = "spin"}), 20);
  EXPECT_THAT(sum({{.kernel = "conv"}}).broken_rule.value().message,
              HasSubstr("kernels: gemm, spin"));
  EXPECT_EQ(sum({.watchdog_s = 5e-6}).broken_rule.value().fault, Fault::watchdog);
}

TEST_F(Ledgers, OneCallThatHoldsMostOfAKernelsTimeIsNoted) {
  Ledger ledger(dir_);
  for (std::uint64_t i = 1; i <= 10; ++i)
    run_kernel(ledger, 1000 * i, 1000 * i + (i == 10 ? 900 : 10));
  ledger.finish({}, {});
  EXPECT_EQ(sum().outcome->notes.at(0).message, "one call of 10 holds 900 ns of spin's 990 ns");
}

TEST_F(Ledgers, JitCostsTheWholeCallThatHoldsItsRecord) {
  Ledger ledger(dir_);
  ledger.loaded_code(10'000'000, 410'000'000);
  ledger.loaded_code(500'000'000, 530'000'000);
  ledger.add({.kind = Span::Kind::jit, .start_ns = 400'000'000, .end_ns = 402'000'000});
  ledger.finish({}, {});
  EXPECT_EQ(sum().outcome->startup.jit_ns, 400e6);
}

TEST(Roles, CapturingIntoAGraphIsCapturing) {
  using inject::Role;
  EXPECT_EQ(inject::role_of("cuStreamBeginCaptureToGraph_ptsz"), Role::begin_capture);
  EXPECT_EQ(inject::role_of("cuGraphAddMemcpyNode"), Role::none);
  EXPECT_EQ(inject::role_of("cuGraphLaunch"), Role::launch_graph);
  EXPECT_EQ(inject::role_of("cuModuleGetFunctionCount"), Role::none);
}

TEST(AbruptEndDeathTest, SavesAndThenEndsAsItWould) {
  const auto prepare = [] { inject::before_abrupt_end([] { std::fputs("saved", stderr); }); };
  EXPECT_EXIT((prepare(), _exit(5)), testing::ExitedWithCode(5), "saved");
  EXPECT_EXIT((prepare(), raise(SIGTERM)), testing::KilledBySignal(SIGTERM), "saved");
  EXPECT_EXIT((signal(SIGTERM, SIG_IGN), prepare(), raise(SIGTERM), _exit(6)),
              testing::ExitedWithCode(6), "saved");
}

TEST_F(Ledgers, AnErrorIsKnownThoughTheProcessNeverFinishes) {
  Ledger(dir_).fail(1, {"cudaMemcpy", 700});
  EXPECT_THAT(sum().failure.value().message, HasSubstr("cudaErrorIllegalAddress"));
}

Kernel kernel(const char* name, double ns, const char* range = "") {
  Kernel made;
  made.name = name;
  made.calls = 1;
  made.total_ns = ns;
  made.range = range;
  return made;
}

Case command_with(const std::vector<Kernel>& kernels) {
  WorkloadConfig workload;
  workload.settings.command = {"true"};
  const CommandTarget target(workload, ".", {});
  Case result = timed(1, 4e6);
  result.command = {"app"};
  result.timing->runs[Timer::wall] = timed(1, 9e8).timing->runs.at(Timer::cupti);
  for (int run = 0; run < 8; ++run) {
    Outcome outcome;
    outcome.kernels = kernels;
    if (run == 1) outcome.kernels.push_back(kernel("tuning", 5e6));
    target.add_run(result, outcome, run);
  }
  return result;
}

TEST(CommandRuns, AKernelTookNoTimeInTheRunsThatLackIt) {
  EXPECT_THAT(command_with({}).kernels.at(0).run_ns,
              testing::ElementsAre(0, 5e6, 0, 0, 0, 0, 0, 0));
}

TEST(CommandRuns, ACaseKeepsEachRunsCopiesAndTheHighestPeak) {
  WorkloadConfig workload;
  workload.settings.command = {"true"};
  const CommandTarget target(workload, ".", {});
  Case result;
  for (const int run : {0, 1, 2}) {
    Outcome outcome;
    if (run != 1) outcome.profile.emplace().copies = {{"memset", 1, 5.0 + run}};
    outcome.peak_device_bytes = run == 1 ? 9 : 4;
    target.add_run(result, outcome, run);
  }
  EXPECT_THAT(result.profile->copies.at(0).run_ns, testing::ElementsAre(5, 0, 7));
  EXPECT_EQ(result.peak_device_bytes, 9);
}

TEST(CommandRuns, PooledFilesJoinTheirKernelsByName) {
  const Result all = pool({result_of({command_with({kernel("a", 2), kernel("b", 1)})}),
                           result_of({command_with({kernel("a", 2), kernel("b", 3)})})},
                          "folder");
  const Kernel& second = all.cases.at(0).kernels.at(1);
  ASSERT_EQ(second.run_ns.size(), 16U);
  EXPECT_EQ(second.run_ns.front(), 1);
  EXPECT_EQ(second.run_ns.back(), 3);
}

TEST(CommandRuns, PooledCopiesWithoutEachRunsTimeGetNoZeros) {
  Case old = command_with({});
  old.profile.emplace().copies = {{"memset", 1, 5}};
  const Result all = pool({result_of({old}), result_of({old})}, "folder");
  EXPECT_EQ(all.cases.at(0).profile->copies.at(0).total_ns, 5);
  EXPECT_TRUE(all.cases.at(0).profile->copies.at(0).run_ns.empty());
}

TEST(PooledLaunches, KernelsJoinByKeyWhateverTheirOrder) {
  const auto launch = [](double small_ns, double large_ns) {
    Case result = timed(1, 1e6);
    result.kernels = {{.name = "k", .grid = {1, 1, 1}, .run_ns = {small_ns}},
                      {.name = "k", .grid = {9, 1, 1}, .run_ns = {large_ns}}};
    if (large_ns > small_ns) std::ranges::reverse(result.kernels);
    return result_of({result});
  };
  const Result all = pool({launch(5, 4), launch(6, 7)}, "folder");
  EXPECT_THAT(all.cases.at(0).kernels.at(0).run_ns, testing::ElementsAre(5, 6));
  EXPECT_THAT(all.cases.at(0).kernels.at(1).run_ns, testing::ElementsAre(4, 7));
}

TEST(CommandReports, GroupByRangeAndNameTheKernelThatChanged) {
  const Case before = command_with({kernel("gemm", 3e6, "forward"), kernel("adam", 1e6)});
  const std::string shown = to_terminal(result_document(result_of({before})), 100, false);
  EXPECT_THAT(shown,
              testing::ContainsRegex("Range forward: 75.0%\n[^\n]*\n +gemm +1 +3.00 ms +75.0%"));
  EXPECT_THAT(shown, testing::ContainsRegex("wall +900 ms"));

  const Compared found(before, command_with({kernel("gemm", 2.9e6), kernel("adam", 1.1e6)}));
  const std::string text = to_terminal(diff_document(found.made), 100, false);
  EXPECT_THAT(text, testing::ContainsRegex("adam[^\n]*\\+10.0%[^\n]*slower"));
  EXPECT_THAT(text, testing::ContainsRegex("gemm[^\n]*faster"));
  EXPECT_THAT(diff_json(found.made), HasSubstr(R"({"name":"adam","verdict":"slower")"));
}

}  // namespace
}  // namespace harness::test
