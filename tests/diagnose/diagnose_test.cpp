// The decisions behind each GPU fault's diagnosis, from facts alone.
#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"
#include "diagnose/machine.hpp"
#include "diagnose/notes.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

DiagnosisContext on_a_display_gpu() {
  DiagnosisContext context;
  context.device = {.kind = DeviceKind::gpu,
                    .name = "Desk",
                    .uuid = {},
                    .architecture = 90,
                    .processors = 132,
                    .clock_mhz = 1980,
                    .l2_bytes = 50 << 20,
                    .peak_bytes_per_s = 3.35e12,
                    .watchdog = true,
                    .note = {},
                    .machine = {}};
  context.gpus = {context.device, context.device};
  context.gpus[1].index = 1;
  context.gpus[1].watchdog = false;
  context.driver = {"580.1", "13.0"};
  context.plugin.runtime = "13.2";
  context.plugin.architectures = {"sm_90"};
  context.watchdog_s = 2;
  return context;
}

std::string text_of(const Diagnosis& each) {
  return each.code + ": " + each.message + " " + each.remedy;
}

std::string said(const Failure& failure, const DiagnosisContext& context = on_a_display_gpu()) {
  return text_of(explain(failure, context));
}

std::string notes(Case result, const DiagnosisContext& context = on_a_display_gpu()) {
  result.diagnoses = notes_on(result, context);
  return diagnoses(result);
}

TEST(Diagnose, ALaunchLimitIsNamedUnderEitherToolkitsCode) {
  const RefusedLaunch launch{"add(float*)", {1, 1, 1},        {2048, 1, 1}, 0,
                             {9, 9, 9},     {1024, 1024, 64}, 1024,         49152};
  for (const char* error :
       {"failed with cudaErrorInvalidConfiguration (x)", "failed with cudaErrorInvalidValue (x)"}) {
    EXPECT_THAT(said({.message = error, .launch = launch}),
                HasSubstr("launch_limit: add was launched with 2048 threads in a block, and this "
                          "GPU allows 1024"));
  }
  EXPECT_THAT(said({.message = "cudaErrorInvalidValue"}), HasSubstr("cuda_error"));  // no evidence
}

TEST(Diagnose, AWatchdogGivesTheLengthTheSlicesAndASpareGpu) {
  EXPECT_THAT(said({.fault = Fault::watchdog, .kernel = "walk(int)", .kernel_ns = 7e9}),
              AllOf(HasSubstr("walk ran for 7.00 s"), HasSubstr("7 launches"),
                    HasSubstr("GPU 1 (Desk) has no watchdog")));
  for (const char* error :
       {"cudaErrorLaunchTimeout", "cudaErrorLaunchFailure", "cudaErrorUnknown"}) {
    EXPECT_THAT(said({.message = error, .kernel_ns = 5e9}), HasSubstr("watchdog: the display's"));
  }
  EXPECT_THAT(said({.message = "cudaErrorLaunchFailure", .kernel_ns = 1e6}),
              HasSubstr("device_assert"));
}

TEST(Diagnose, UnderACheckerItsSlowdownIsBlamed) {
  DiagnosisContext context = on_a_display_gpu();
  context.mode = Mode::memcheck;
  for (const Fault fault : {Fault::deadline, Fault::watchdog}) {
    EXPECT_THAT(said({fault}, context),
                AllOf(HasSubstr("checker_slowdown"), HasSubstr("mode_params")));
  }
}

TEST(Diagnose, CodeThatDoesNotFitGivesBothSidesAndTheWaysOut) {
  DiagnosisContext context = on_a_display_gpu();
  EXPECT_FALSE(diagnose_fit(context));
  context.plugin.architectures = {"sm_75"};
  const auto facts = AllOf(HasSubstr("CUDA 13.2"), HasSubstr("Desk (sm_90)"),
                           HasSubstr("driver 580.1"), HasSubstr("-arch=sm_90"));
  EXPECT_THAT(said({.message = "radix_sort: cudaErrorNoKernelImageForDevice: no image"}, context),
              AllOf(HasSubstr("wrong_architecture"), HasSubstr("sm_75"), facts));
  EXPECT_EQ(diagnose_fit(context).value().code, "wrong_architecture");
  context.plugin.architectures = {"compute_75"};
  EXPECT_THAT(said({.message = "cudaErrorUnsupportedPtxVersion"}, context),
              AllOf(HasSubstr("ptx_too_new"), facts));
  EXPECT_EQ(diagnose_fit(context).value().code, "ptx_too_new");
}

TEST(Diagnose, AnAbortAfterACudaErrorIsThatError) {
  EXPECT_THAT(said({.fault = Fault::signal,
                    .signal = SIGABRT,
                    .output = "what(): CUDA free failed: cudaErrorIllegalAddress: x"}),
              HasSubstr("illegal_address"));
}

TEST(Diagnose, LeaksComeWithTheirBytes) {
  EXPECT_THAT(said({.fault = Fault::leak, .leaked_bytes = 4096}),
              HasSubstr("(4096 bytes) with each launch"));
  EXPECT_THAT(said({.message = "cudaErrorMemoryAllocation", .leaked_bytes = 1 << 30}),
              HasSubstr("1.00 GiB and not freed"));
}

TEST(Diagnose, OnlyImpossibleThroughputIsCalledSo) {
  Case result = timed(1, 1e6);
  result.work.bytes = 3.3e9;
  EXPECT_EQ(notes(result), "");
  result.work.bytes = 5e9;
  EXPECT_THAT(notes(result), HasSubstr("5.00 TB/s"));
  result.work = {.items = 5e10};
  EXPECT_EQ(notes(result), "");
  result.kernels = {{.name = "few_threads", .calls = 1, .grid = {16, 1, 1}, .block = {32, 1, 1}}};
  EXPECT_THAT(notes(result), HasSubstr(kImpossibleThroughput));
}

TEST(Diagnose, LongKernelsAndJitGetNotes) {
  Case result = timed(1, 3e9);
  result.kernels = {{.name = "walk", .max_ns = 3e9}};
  result.startup = Startup{.jit_ns = 4e10};
  DiagnosisContext context = on_a_display_gpu();
  context.plugin.architectures = {"compute_75"};
  EXPECT_THAT(notes(result, context), AllOf(HasSubstr("long_kernel"), HasSubstr("jit: the plugin"),
                                            HasSubstr("40.0 s"), HasSubstr("-arch=sm_90")));
}

TEST(Diagnose, EveryCodeIsInTheManual) {
  const std::string manual = read_source("docs/debugging.md");
  for (const Code& code : all_codes()) {
    EXPECT_THAT(manual, testing::ContainsRegex("[|,] `" + std::string(code.name) + "`(,| \\|)"));
  }
}

TEST(Doctor, FindsMisfitsHazardsAndABlindChecker) {
  const DiagnosisContext context = on_a_display_gpu();
  MachineFacts facts{{true, "", context.driver, "13.0", {context.device}, false},
                     "14.0",
                     {{"CUDA_LAUNCH_BLOCKING", "1"}, {"CUDA_FORCE_PTX_JIT", "0"}},
                     {{"", "", {}, context.plugin}},
                     {},
                     result_of({timed(1, 1e3), ended(1, Status::ok)})};
  facts.plugins[0].build.architectures = {"sm_75"};
  std::vector<std::string> problems;
  for (const Remark& remark : examine(facts)) {
    if (remark.level == Level::problem) problems.push_back(remark.text);
  }
  EXPECT_THAT(problems, testing::ElementsAre(HasSubstr("nvcc is CUDA 14.0"),
                                             HasSubstr("no code that this GPU can run"),
                                             HasSubstr("CUDA_LAUNCH_BLOCKING"),
                                             HasSubstr("missed a planted overrun")));
}

TEST(Advice, NamesTheLargestShareOfALongJobThatTheWorkloadsOwnCodeFilled) {
  const auto advice = [](OwnTime compiled, OwnTime python, double job_s) {
    return advice_on_speed(compiled, python, job_s).value_or("none");
  };
  EXPECT_THAT(advice({8, 1}, {}, 10), AllOf(HasSubstr("checks took 8.0 s of this job's 10.0 s"),
                                            HasSubstr("check.reference")));
  EXPECT_THAT(advice({1, 8}, {}, 10), HasSubstr("seeded fills"));
  EXPECT_THAT(advice({1, 1}, {4, 0}, 10), HasSubstr("`ref`"));
  EXPECT_THAT(advice({}, {1, 8}, 10), HasSubstr("`inputs`"));
  EXPECT_EQ(advice({2, 1}, {1, 0}, 10), "none");
  EXPECT_EQ(advice({1.5, 0}, {}, 1.6), "none");
}

}  // namespace
}  // namespace harness::test
