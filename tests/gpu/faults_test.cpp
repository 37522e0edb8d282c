// Planted faults on a real GPU.
#include <fmt/format.h>

#include "support/program.hpp"

namespace harness::test {
namespace {

class GpuFaults : public GpuProgram {
 protected:
  Ran plant(const std::string& faults, const std::string& options = "") const {
    return run(fmt::format(R"({{"plugin": "gpu_faults", "params": {{"fault": [{}]}}}})", faults),
               "--budget 0 " + options);
  }
  Ran run_failure(const std::string& name) const {
    return run(read_source("configs/failures/" + name + ".json"), "--budget 0");
  }
};

void expect(const Case& result, Status status, const std::string& words) {
  EXPECT_EQ(name_of(result.status), name_of(status)) << to_text(result);
  EXPECT_THAT(diagnoses(result), HasSubstr(words)) << to_text(result);
  EXPECT_EQ(result.timing.has_value(), status == Status::ok && traits_of(result.mode).timed);
}

void expect_finding(const Case& result, const std::string& kind, const std::string& marker) {
  ASSERT_EQ(result.findings.size(), 1) << diagnoses(result);
  EXPECT_EQ(result.status, Status::findings);
  EXPECT_EQ(result.findings[0].kind, kind);
  EXPECT_EQ(result.findings[0].file, "gpu_faults.cu");
  EXPECT_EQ(result.findings[0].line, line_of("tests/plugins/gpu_faults.cu", marker));
}

TEST_F(GpuFaults, EachFailsAloneWithItsCause) {
  const Ran ran = plant(
      R"("threads", "grid", "shared", "illegal", "thrust", "trap", "overrun", "input", "wrong",
                           "nothing", "idle", "leak", "none")");
  const std::vector<Case>& cases = ran.result.cases;
  ASSERT_EQ(cases.size(), 13) << ran.err;
  EXPECT_EQ(ran.status, 1);
  expect(cases[0], Status::error, "2048 threads in a block, and this GPU allows 1024");
  expect(cases[1], Status::error, "a grid of 70000 in y");
  expect(cases[2], Status::error, "100000 bytes of shared memory");
  expect(cases[3], Status::error, "illegal_address");
  expect(cases[4], Status::error, "illegal_address");
  expect(cases[5], Status::error, "device_assert");
  expect(cases[6], Status::wrong_result, "past the end of the buffer 'y'");
  expect(cases[7], Status::wrong_result, "changed 'x'");
  expect(cases[8], Status::wrong_result, "y[0] is 1");
  expect(cases[9], Status::wrong_result, "never written");
  expect(cases[10], Status::error, "no_gpu_work");
  expect(cases[11], Status::findings, "(1024 bytes) with each launch");
  expect(cases[12], Status::ok, "");
}

TEST_F(GpuFaults, MemcheckPutsEachFindingOnItsOwnCase) {
  const Ran ran = plant(R"("none", "overrun", "handled", "leak", "misaligned")", "--mode memcheck");
  const std::vector<Case>& cases = ran.result.cases;
  ASSERT_EQ(cases.size(), 5) << ran.err;
  expect(cases[0], Status::ok, "");
  expect_finding(cases[1], "invalid_write", "OVERRUN");
  expect(cases[1], Status::findings, "past the end of the buffer 'y'");
  expect(cases[2], Status::ok, "");
  EXPECT_EQ(cases[2].handled_api_errors.size(), 1);
  expect(cases[3], Status::findings, "Leaked 2048 bytes");
  expect_finding(cases[3], "leak", "LEAK");
  expect(cases[4], Status::findings, "misaligned");
}

TEST_F(GpuFaults, TheOtherCheckersFindTheirFaults) {
  expect_finding(plant(R"("race")", "--mode racecheck").only(), "race", "RACE");
  expect_finding(plant(R"("unset")", "--mode initcheck").only(), "uninitialised", "UNSET");
  expect_finding(plant(R"("barrier")", "--mode synccheck").only(), "barrier", "BARRIER");
  expect(plant(R"("nothing")", "--mode initcheck").only(), Status::wrong_result, "y[0]");
}

TEST_F(GpuFaults, NoTimeIsStoredUnderAnotherTool) {
  const Ran ran = run(R"({"plugin": "twice"})", "", "compute-sanitizer --target-processes all");
  expect(ran.only(), Status::error, "tool_attached");
}

TEST_F(GpuFaults, AKernelThatOutlastsItsDeadlineCostsOneCase) {
  const Ran ran =
      run(R"({"plugin": "shapes", "timeout_s": 1, "params": {"us": [4e6, 10]}})", "--budget 0");
  expect(ran.result.cases.at(0), Status::timeout, "deadline of 1 s, in first launch");
  expect(ran.result.cases.at(1), Status::ok, "");
}

TEST_F(GpuFaults, ASizeThatDoesNotFitIsAClearError) {
  expect(run(R"({"plugin": "twice", "params": {"n": "2^42"}})", "").only(), Status::error,
         "16.0 TiB is needed, and the GPU has");
}

// Each config has a failing case and, last, its cure.
TEST_F(GpuFaults, TheClassicFailuresEndAsTheManualSays) {
  for (const auto& [name, code] : {std::pair{"too_many_threads", "launch_limit"},
                                   {"mtgp_watchdog", "watchdog"},
                                   {"monte_carlo_watchdog", "watchdog"},
                                   {"monte_carlo_leak", "leak"},
                                   {"monte_carlo_overflow", "overflow"},
                                   {"ptx_only", "jit"},
                                   {"wrong_gpu", "wrong_architecture"}}) {
    const std::vector<Case> cases = run_failure(name).result.cases;
    ASSERT_GE(cases.size(), 2) << name;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      EXPECT_EQ(has_diagnosis(cases[i], code), i == cases.size() - 2) << name << "\n"
                                                                      << diagnoses(cases[i]);
      EXPECT_TRUE(i == cases.size() - 2 || cases[i].status == Status::ok) << name << "\n"
                                                                          << diagnoses(cases[i]);
    }
  }
}

TEST_F(GpuFaults, ExecAndDoctorWork) {
  write("config.json", R"({"plugin": "gpu_faults"})");
  EXPECT_THAT(shell("harness exec config.json").out, HasSubstr("ok, verified"));
  EXPECT_THAT(shell("harness exec config.json --set fault=illegal").err,
              HasSubstr("IllegalAddress"));
  EXPECT_THAT(shell("harness doctor").out, HasSubstr("catches a planted overrun"));
}

}  // namespace
}  // namespace harness::test
