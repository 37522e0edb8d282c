#include <cupti_result.h>
#include <sys/wait.h>

#include <csignal>
#include "cuda/counters/bottleneck.hpp"

#include "result/architecture.hpp"
#include "result/files/result_file.hpp"
#include "support/planted.hpp"
#include "support/program.hpp"
#include "worker/device/range_profiler.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

// How many metrics the chip has, by a child process: some CUPTIs crash on a machine with no driver.
std::optional<std::size_t> metrics_of(const char* chip) {
  constexpr int kTooManyPasses = 100;
  const pid_t child = fork();
  if (child == 0) {
    try {
      const worker::MetricSchedule schedule(chip);
      _exit(schedule.passes < 1 || schedule.passes > 8 ? kTooManyPasses
                                                       : static_cast<int>(schedule.names.size()));
    } catch (const worker::NoCounters& refusal) {
      // Only a chip that this CUPTI does not know may be refused.
      if (refusal.why.message.contains("ConfigAddMetrics")) _exit(0);
      raise(SIGKILL);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? std::optional<std::size_t>(WEXITSTATUS(status)) : std::nullopt;
}

void expect_metrics(std::initializer_list<const char*> chips, std::size_t count) {
  std::string unknown;
  for (const char* chip : chips) {
    const std::optional<std::size_t> found = metrics_of(chip);
    if (!found) unknown += std::string(" ") + chip;
    EXPECT_EQ(found.value_or(count), count) << chip;
  }
  if (!unknown.empty()) GTEST_SKIP() << "this CUPTI cannot schedule metrics here for" << unknown;
}

TEST(Metrics, EveryChipHasThemAll) {
  EXPECT_EQ(metrics_of("no chip"), std::nullopt);
  // From sm_75 to sm_120.
  expect_metrics({"TU102", "TU116", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"},
                 metric_names().size());
}

TEST(Metrics, AChipWithNoMemoryOfItsOwnHasAllButDrams) {
  expect_metrics({"GA10B", "GB10B", "GB20B"}, metric_names().size() - 2);  // Orin, Thor, DGX Spark

  MetricValues values(metric_names().size(), 1);
  values[1] = values[2] = NAN;
  Kernel kernel;
  set_counters(kernel, std::span(&values, 1));
  EXPECT_FALSE(kernel.counters.contains("dram_bytes") || kernel.counters.contains("dram_pct"));
  EXPECT_EQ(kernel.counters.at("l2_hit_pct"), 1);
}

TEST(Metrics, CallsAreWeightedByTheirTime) {
  const std::vector<const char*> names = metric_names();
  const auto call = [&](const std::map<std::string, double>& by_start) {
    MetricValues values(names.size(), NAN);
    for (const auto& [start, value] : by_start) {
      values.at(std::ranges::find(names, start) - names.begin()) = value;
    }
    return values;
  };
  const std::string time = "gpu__time_duration.sum";
  const std::string dram = "dram__bytes.sum.pct_of_peak_sustained_elapsed";
  Kernel kernel;
  set_counters(kernel, std::vector{call({{time, 300}, {dram, 80}, {"dram__bytes.sum", 5}}),
                                   call({{time, 100}, {dram, 40}, {"dram__bytes.sum", 2}})});
  EXPECT_EQ(kernel.total_ns, 400);
  EXPECT_EQ(kernel.counters.at("dram_pct"), 70);
  EXPECT_EQ(kernel.counters.at("dram_bytes"), 7);
  EXPECT_EQ(kernel.counters.at("load_sectors"), 0);
}

TEST(Refusals, EachHasItsCure) {
  const auto said = [](CUptiResult status) {
    const Diagnosis why = worker::explain_refusal("cuptiCall", status, "ITS_NAME");
    return why.code + why.message + why.remedy;
  };
  EXPECT_THAT(said(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES),
              AllOf(HasSubstr("counters_denied"), HasSubstr("RestrictProfilingToAdminUsers")));
  EXPECT_THAT(said(CUPTI_ERROR_HARDWARE_BUSY),
              AllOf(HasSubstr("counters_busy"), HasSubstr("dcgmi")));
  EXPECT_THAT(said(CUPTI_ERROR_NOT_SUPPORTED),
              AllOf(HasSubstr("cuptiCall gave ITS_NAME"), HasSubstr("Turing")));
}

std::string recorded() { return source_dir() / "tests/data/counters-h100.json"; }

TEST(Bottlenecks, RecordedKernelsAreNamedRightly) {
  const Result result = read_result(recorded());
  std::map<std::string, std::string> named;
  for (const Case& each : result.cases) {
    const Bottleneck found = bottleneck_of(each.kernels.at(0), result.environment.devices.at(0));
    named[to_text(each.params.at("kind"))] = found.bound + " " + found.cause.code;
  }
  for (const auto& [kind, cause] : kPlanted) EXPECT_THAT(named[kind], HasSubstr(cause)) << kind;
}

TEST(Bottlenecks, AKernelThatFillsNoUnitIsToldWhatItWaitsFor) {
  const Device device = read_result(recorded()).environment.devices.at(0);
  const auto cause = [&](double ns, std::map<std::string, double> counters) {
    counters.try_emplace("sm_active_pct", 99);
    Kernel kernel{.name = "k", .max_ns = ns, .grid = {9999, 1, 1}, .block = {256, 1, 1}};
    kernel.counters = counters;
    const Bottleneck found = bottleneck_of(kernel, device);
    return found.bound + " " + found.cause.code;
  };
  EXPECT_EQ(cause(1e6, {{"memory_wait_pct", 80}}), "latency memory_latency");
  EXPECT_EQ(cause(1e6, {{"memory_wait_pct", 30}, {"barrier_wait_pct", 50}}), "latency barriers");
  EXPECT_EQ(cause(1e6, {}), "latency dependencies");
  EXPECT_EQ(cause(2e3, {}), "too_little_work short_kernel");
  EXPECT_EQ(cause(1e6, {{"sm_active_pct", 30}}), "too_little_work imbalance");
  EXPECT_EQ(cause(1e6, {{"issue_pct", 70}, {"integer_pct", 58}}), "issue instructions");
}

TEST(Peaks, AgreeWithTheDataSheetsAndTheOccupancyCalculator) {
  Device a100;
  a100.architecture = 80;
  a100.processors = 108;
  a100.clock_mhz = 1410;
  const std::vector<FlopPeak> peaks = flop_peaks_of(a100);
  EXPECT_NEAR(peaks.at(0).flops_per_s, 19.5e12, 0.1e12);
  EXPECT_NEAR(peaks.at(1).flops_per_s, 9.7e12, 0.1e12);
  EXPECT_NEAR(peaks.at(2).flops_per_s, 312e12, 1e12);
  EXPECT_TRUE(flop_peaks_of({}).empty());
  EXPECT_EQ(occupancy_allowed_by(32, 90), 1);
  EXPECT_EQ(occupancy_allowed_by(74, 90), 0.375);
  EXPECT_EQ(occupancy_allowed_by(255, 75), 0.25);
}

using Counters = Program;

TEST_F(Counters, AReportHasOneTableAndARoofline) {
  const std::string text = shell("harness report " + recorded()).out;
  EXPECT_THAT(text, AllOf(testing::ContainsRegex("streaming +[0-9.]+ µs +dram +[0-9]+% +streaming"),
                          HasSubstr("of the FP64 peak"), HasSubstr("Pad or swizzle")));
  EXPECT_THAT(shell("harness report --format html " + recorded()).out,
              AllOf(HasSubstr("Roofline"), HasSubstr("<title>bottlenecks kind=fp32")));
}

TEST_F(Counters, AreSkippedOnTheCpuWhileOtherModesGoOn) {
  const Ran ran = run(R"({"plugin": "plain_c", "modes": ["counters", "timing"]})");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(diagnoses(ran.result.cases.at(0)), HasSubstr("counters need a GPU"));
  EXPECT_TRUE(ran.result.cases.at(1).timing);
}

}  // namespace
}  // namespace harness::test
