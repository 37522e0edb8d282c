// The tracer inside programs that know nothing of it.
#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

class Traced : public GpuProgram {
 protected:
  Case record(const std::string& command, const std::string& options = "") const {
    const Ran ran = shell(
        "PATH=" + (build_dir() / "tests/programs").string() + ":$PATH harness record -o out.json " +
        (options.contains("--once") ? "" : "--budget 0 ") + options + " -- " + command);
    EXPECT_LT(ran.status, 2) << ran.err;
    return read_result(dir_ / "out.json").cases.at(0);
  }

  // Each launch of `spin` lasts 1 ms by the GPU's own clock.
  static void expect_spins(const Case& result, int calls, double busy_ms) {
    ASSERT_EQ(result.status, Status::ok) << diagnoses(result);
    EXPECT_EQ(result.timing->timer, Timer::cupti) << diagnoses(result);
    EXPECT_NEAR(result.timing->time_ns / 1e6, busy_ms, busy_ms / 10);
    EXPECT_EQ(result.kernels.at(0).calls, calls);
    EXPECT_EQ(result.kernels.at(0).run_ns.size(), 4U);
  }
};

TEST_F(Traced, CountsWorkInThreadsAndGraphsAndAcrossAResetOrAnEarlyExit) {
  for (const char* scene : {"threads", "graph", "graph 1", "reset", "no_wait", "_exit"}) {
    SCOPED_TRACE(scene);
    expect_spins(record(std::string("traced ") + scene), 10, 10);
  }
}

TEST_F(Traced, SumsChildrenAndCountsAnOverlapOnce) {
  const Case children = record("sh -c 'traced plain; traced plain'");
  expect_spins(children, 20, 20);
  EXPECT_FALSE(children.kernels.at(0).code_hash.empty());
  const Case overlap = record("traced overlap");
  expect_spins(overlap, 20, 10);
  EXPECT_NEAR(overlap.kernels.at(0).total_ns, 10e6, 1e6);
  expect_spins(record("sh -c 'traced signal 15; true'"), 10, 10);
}

TEST_F(Traced, ShowsWallTimeWhereTheTraceIsNotWholeOrIsEmpty) {
  for (const auto& [command, code] :
       {std::pair{"sh -c 'traced plain; traced signal 9; true'", "partial_trace"},
        {"sh -c 'traced plain; env -u CUDA_INJECTION64_PATH traced plain'", "partial_trace"},
        {"traced own_profiler", "partial_trace"},
        {"true", "wall_only"}}) {
    const Case result = record(command);
    EXPECT_TRUE(has_diagnosis(result, code)) << diagnoses(result);
    EXPECT_FALSE(result.timing->runs.contains(Timer::cupti));
  }
}

TEST_F(Traced, GroupsByTheInnermostRange) {
  const Case result = record("traced ranges");
  if (diagnoses(result).find("status 77") != std::string::npos) GTEST_SKIP() << "no NVTX headers";
  std::map<std::string, std::int64_t> calls;
  for (const Kernel& kernel : result.kernels) calls[kernel.range] = kernel.calls;
  EXPECT_EQ(calls, (decltype(calls){{"", 1}, {"inner", 6}, {"outer", 3}}));
  EXPECT_NEAR(record("traced ranges", "--range outer").timing->time_ns, 9e6, 0.5e6);
  EXPECT_TRUE(has_diagnosis(record("traced ranges", "--range none"), "nothing_selected"));
}

TEST_F(Traced, TimesOnlyWhatTheProgramOrAPatternSelects) {
  expect_spins(record("traced profiler"), 3, 3);
  const Case once = record("traced stages", "--once --kernel 'stage<7>'");
  EXPECT_EQ(once.kernels.size(), 1U);
  EXPECT_EQ(run_count(*once.timing), 1);
}

TEST_F(Traced, KnowsTheMostMemoryThatWasHeldAtOnce) {
  EXPECT_EQ(record("sh -c 'traced memory; traced memory'").peak_device_bytes,
            (64 << 20) + (1 << 18));
}

TEST_F(Traced, SaysWhyAProgramThatChecksNothingFailed) {
  EXPECT_THAT(diagnoses(record("example_add")), HasSubstr("2048 threads in a block"));
  EXPECT_THAT(diagnoses(record("traced gives_up")), HasSubstr("2048 threads in a block"));
  EXPECT_TRUE(has_diagnosis(record("traced illegal"), "illegal_address"));
  EXPECT_TRUE(has_diagnosis(record("example_loops 5000", "--watchdog 0.01"), "watchdog"));
  EXPECT_TRUE(has_diagnosis(record("example_sort"), "jit"));
}

TEST_F(Traced, AnErrorThatTheProgramHandlesIsOnlyListed) {
  const Case result = record("traced handled");
  expect_spins(result, 10, 10);
  EXPECT_EQ(result.handled_api_errors.size(), 1U);
}

TEST_F(Traced, TheSanitizerIsCleanOnlyWhereItCheckedTheWork) {
  const auto check = [&](const char* command) { return record(command, "--mode memcheck"); };
  const Case clean = check("traced plain");
  EXPECT_EQ(clean.status, Status::ok) << diagnoses(clean);
  const Case overrun = check("sh -c 'traced overrun; true'");
  ASSERT_EQ(overrun.findings.size(), 1U);
  EXPECT_EQ(overrun.findings[0].line, line_of("tests/programs/traced.cu", "POKE"));
  EXPECT_EQ(record("traced plain", "--mode memcheck --expect '0 errors'").status,
            Status::wrong_result);
  EXPECT_EQ(check("traced silent").status, Status::error);
  EXPECT_EQ(check("sh -c 'traced plain; exit 3'").status, Status::error);
  EXPECT_EQ(check("true").status, Status::not_checked);
}

TEST_F(Traced, TheOtherSanitizersFindTheirFaults) {
  for (const auto& [mode, code] : {std::pair<std::string, const char*>{"racecheck", "race"},
                                   {"initcheck", "uninitialised"},
                                   {"synccheck", "bad_barrier"}}) {
    const Case result = record("traced " + mode, "--mode " + mode);
    EXPECT_TRUE(has_diagnosis(result, code)) << diagnoses(result);
  }
}

}  // namespace
}  // namespace harness::test
