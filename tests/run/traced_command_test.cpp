// From what the tracer's ledger is told to what the user reads, with no GPU between them.
#include "compare/compared.hpp"
#include "helpers/inject/ledger.hpp"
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
  static void run_kernel(Ledger& ledger, std::uint64_t start_ns, std::uint64_t end_ns) {
    ledger.launched(1, 0, false);
    ledger.add({.name = "_Z4spinv", .start_ns = start_ns, .end_ns = end_ns});
  }

  Traced sum(bool escaped = false) const {
    Execution ran;
    ran.start_ns = 100;
    ran.wall_ns = 1e6;
    Start how;
    how.device = DeviceKind::gpu;
    return read_traces(how, dir_, ran, escaped);
  }

  void expect_partial(const char* words, bool escaped = false) const {
    const Outcome outcome = sum(escaped).outcome.value();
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
  EXPECT_EQ(outcome.kernels.at(0).total_ns, 2000);
  EXPECT_EQ(outcome.kernels.at(0).local_bytes, 8);
  expect_partial("without CUDA_INJECTION64_PATH", true);
}

TEST_F(Ledgers, WorkBeforeAnAbruptEndOrAfterTheReportIsMissed) {
  Ledger ledger(dir_);
  run_kernel(ledger, 1000, 2000);
  expect_partial("_exit");
  ledger.finish({}, {});
  EXPECT_TRUE(sum().outcome->notes.empty());
  run_kernel(ledger, 3000, 4000);
  expect_partial("handed over");
}

TEST_F(Ledgers, ALaunchWithNoRecordIsMissed) {
  Ledger ledger(dir_);
  run_kernel(ledger, 1000, 2000);
  ledger.launched(2, 0, false);
  ledger.finish({}, {});
  expect_partial("1 kernels for 2 launches");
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

TEST(CommandRuns, PooledFilesJoinTheirKernelsByName) {
  const Result all = pool({result_of({command_with({kernel("a", 2), kernel("b", 1)})}),
                           result_of({command_with({kernel("a", 2), kernel("b", 3)})})},
                          "folder");
  const Kernel& second = all.cases.at(0).kernels.at(1);
  ASSERT_EQ(second.run_ns.size(), 16U);
  EXPECT_EQ(second.run_ns.front(), 1);
  EXPECT_EQ(second.run_ns.back(), 3);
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
