// Scheduling, devices and checkers, with the real program over a worker whose GPUs are fakes.
#include <fmt/format.h>

#include <set>

#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

class FakeGpus : public Program {
 protected:
  FakeGpus() {
    shell(fmt::format(R"(mkdir -p tree/bin tree/{{lib,libexec}}/harness && cd tree
        ln -s '{0}'/lib/harness/lib* lib/harness
        cp '{0}/bin/harness' '{1}/tests/fakes/compute-sanitizer' bin
        cp '{0}/tests/fake-worker' libexec/harness/harness-worker
        cp '{0}'/libexec/harness/{{harness-keeper,probe.so}} libexec/harness
        cp '{0}/tests/plugins/lib/libanswer.so' libsanitizer-collection.so)",
                      build_dir().string(), source_dir().string()));
  }

  // Goes ahead of a command.
  std::string with(const std::string& variables) const {
    return fmt::format(
        "PATH=$PWD/tree/bin:$PATH CUDA_VISIBLE_DEVICES= FAKE_GPUS=2 FAKE_MACHINE={} "
        "FAKE_LIBRARY=$PWD/tree/libsanitizer-collection.so {}",
        dir_.filename().string(), variables);
  }
  ~FakeGpus() override {
    shell(fmt::format("rm -f /tmp/harness-GPU-fake-{}-*.lock", dir_.filename().string()));
  }

  Ran check(const std::string& variables, const std::string& keys = "") const {
    return run(
        fmt::format(
            R"({{"plugin": "faults", "modes": "memcheck", {} "params": {{"log": "launches", "id": [1, 2, 3, 4, 5]}}}})",
            keys),
        "", with(variables));
  }
  static std::string report(const std::string& name) {
    return fmt::format("FAKE_REPORT='{}/tests/data/sanitizer/{}.xml' ", source_dir().string(),
                       name);
  }
};

constexpr const char* kLogged =
    R"({"plugin": "faults", "params": {"log": "log", "pause_ms": 11, "id": [1, 2]}})";

bool any_overlap(const std::vector<Launch>& launches, bool on_one_gpu) {
  for (const Launch& a : launches) {
    for (const Launch& b : launches) {
      if (&a != &b && (a.gpu == b.gpu) == on_one_gpu && a.start_ns < b.end_ns &&
          b.start_ns < a.end_ns) {
        return true;
      }
    }
  }
  return false;
}

TEST_F(FakeGpus, AllRunAtOnceWithOneCaseAtATimeOnEach) {
  const Ran ran = run(kLogged, "--device all --budget 0", with("CUDA_VISIBLE_DEVICES=5,3"));
  ASSERT_EQ(ran.result.cases.size(), 4) << ran.err;
  const std::vector<Launch> launches = launches_in(read("log"));
  std::set<std::string> gpus;
  for (const Launch& launch : launches) gpus.insert(launch.gpu);
  EXPECT_THAT(gpus, testing::ElementsAre("3", "5"));
  EXPECT_FALSE(any_overlap(launches, true));
  EXPECT_TRUE(any_overlap(launches, false));
  EXPECT_EQ(shell("harness diff out.json out.json").status, 0);
}

TEST_F(FakeGpus, TwoRunsNeverTimeOnOneGpuTogetherNorShareAFile) {
  write("config.json", kLogged);
  const Ran ran = shell(fmt::format(
      "{0} harness config.json --budget 0 & {0} harness config.json --budget 0; wait; ls results",
      with("")));
  EXPECT_FALSE(any_overlap(launches_in(read("log")), true));
  EXPECT_THAT(ran.out, testing::ContainsRegex(
                           "config-fake-gpu-cuda[^\n]*json\nconfig-fake-gpu-cuda[^\n]*json\n$"));
}

TEST_F(FakeGpus, AWorkerHasOneQueueOnlyForCasesThatNeedNoMore) {
  // For each case, the setting in each worker that launched it.
  const auto queues = [&](const std::string& variables, const std::string& keys = "") {
    shell("rm -f log");
    const Ran ran = run(
        fmt::format(R"({{"plugin": "faults", {} "params": {{"log": "log", "id": [0, 1]}}}})", keys),
        "--runs 6 --budget 0", with(variables));
    expect_all_verified(ran);
    for (const Case& each : ran.result.cases) {
      EXPECT_EQ(each.timing.value().runs.at(Timer::wall).size(), 6);
    }
    std::vector<std::string> settings(2);
    std::set<std::pair<int, int>> seen;
    for (const Launch& launch : launches_in(read("log"))) {
      if (seen.emplace(launch.id, launch.pid).second) settings.at(launch.id) += launch.queues;
    }
    return settings;
  };
  using testing::ElementsAre;
  EXPECT_THAT(queues("FAKE_ONE_QUEUE=2"), ElementsAre("-11111", "-11111"));
  EXPECT_THAT(queues("FAKE_ONE_QUEUE=1"), ElementsAre("-111--", "------"));
  EXPECT_THAT(queues("FAKE_ONE_QUEUE=0"), testing::Each("------"));
  EXPECT_THAT(queues("FAKE_ONE_QUEUE=2 CUDA_DEVICE_MAX_CONNECTIONS=4"), testing::Each("444444"));
  EXPECT_THAT(queues("FAKE_ONE_QUEUE=2", R"("env": {"CUDA_DEVICE_MAX_CONNECTIONS": 2},)"),
              testing::Each("222222"));
}

TEST_F(FakeGpus, AutoPrefersNoWatchdogAndABrokenDriverIsAnError) {
  const std::string config = R"({"plugin": "faults"})";
  EXPECT_EQ(
      run(config, "--budget 0", with("FAKE_EXCLUSIVE=1")).result.environment.devices.at(0).index,
      1);
  EXPECT_THAT(run(config, "--device 2", with("")).err, HasSubstr("numbered 0 to 1"));
  const Ran broken = run(config, "", with("FAKE_ERROR=cudaErrorSystemDriverMismatch"));
  EXPECT_EQ(broken.status, 2);
  EXPECT_THAT(broken.err, HasSubstr("SystemDriverMismatch"));
  EXPECT_THAT(shell(with("FAKE_ERROR=cudaErrorStubLibrary harness doctor")).out,
              HasSubstr("stubs"));
}

TEST_F(FakeGpus, DisturbedRunsAreKeptAndMarked) {
  for (const auto& [variable, words] :
       {std::pair{"FAKE_THROTTLED=1", "heat"}, {"FAKE_SHARED=1", "another process"}}) {
    const Ran ran = run(R"({"plugin": "faults"})", "--budget 0", with(variable));
    EXPECT_THAT(ran.only().timing.value().disturbed_runs, testing::ElementsAre(0, 1, 2, 3));
    EXPECT_EQ(ran.only().timing.value().sm_clock_mhz.size(), 4);
    EXPECT_THAT(diagnoses(ran.only()), HasSubstr(words));
  }
}

TEST_F(FakeGpus, CleanCasesShareOneStartWithEveryOptionSpelledOut) {
  expect_all_verified(check(""));
  const std::string starts = read("starts");
  EXPECT_EQ(std::count(starts.begin(), starts.end(), '\n'), 1);
  EXPECT_THAT(starts, AllOf(HasSubstr("--padding 65536"), HasSubstr("--leak-check full"),
                            HasSubstr("--report-api-errors explicit")));
}

TEST_F(FakeGpus, AFindingLandsOnItsOwnCase) {
  const Ran ran = check(report("leak") + "FAKE_GUILTY=4");
  ASSERT_EQ(ran.result.cases.size(), 5);
  for (const Case& each : ran.result.cases) {
    EXPECT_EQ(each.status, to_text(each.params.at("id")) == "4" ? Status::findings : Status::ok);
  }
  const Ran suppressed =
      check(report("leak") + "FAKE_GUILTY=4", R"("suppress": [{"kind": "leak"}],)");
  expect_all_verified(suppressed);
  EXPECT_EQ(suppressed.result.cases.at(3).suppressed, 1);
}

TEST_F(FakeGpus, AFindingThatNeedsCompanyIsNotLost) {
  const std::string in_company = report("race") + "FAKE_GUILTY=2 FAKE_CHECKER=only_in_company ";
  const std::string leak_too =
      fmt::format("FAKE_FIRST_REPORT={}/tests/data/sanitizer/leak.xml", source_dir().string());
  for (const Ran& ran :
       {check(in_company), check(in_company + leak_too, R"("suppress": [{"kind": "leak"}],)")}) {
    EXPECT_THAT(diagnoses(ran.result.cases.at(1)),
                AllOf(HasSubstr("race"), HasSubstr("order_dependent")));
    EXPECT_EQ(std::ranges::count(ran.result.cases, Status::ok, &Case::status), 4);
  }
}

TEST_F(FakeGpus, ASanitizerThatCannotWorkHereBlamesNoCase) {
  for (const auto& [words, remedy] :
       {std::pair{"Device not supported. Please refer to the manual", "group `debug`"},
        {"Failed to initialize WDDM debugger interface", "EnableDebuggerInterface.bat"}}) {
    write("own.xml",
          fmt::format("<ComputeSanitizerOutput><record><kind>Sanitizer</kind><what><text>{}</"
                      "text></what></record></ComputeSanitizerOutput>",
                      words));
    write("starts", "");
    const Ran ran = check("FAKE_REPORT=own.xml");
    ASSERT_EQ(ran.result.cases.size(), 5);
    for (const Case& each : ran.result.cases) {
      EXPECT_EQ(each.status, Status::not_checked);
      EXPECT_THAT(diagnoses(each), AllOf(HasSubstr(words), HasSubstr(remedy)));
    }
    EXPECT_EQ(std::ranges::count(read("starts"), '\n'), 1);
  }
}

TEST_F(FakeGpus, InitcheckAdmitsThatItCannotSeePinnedMemory) {
  const Ran ran =
      run(R"({"plugin": "faults", "modes": "initcheck", "params": {"fault": ["none", "pinned"]}})",
          "", with(""));
  EXPECT_EQ(ran.result.cases.at(0).status, Status::ok);
  EXPECT_THAT(diagnoses(ran.result.cases.at(1)),
              HasSubstr("checker_blind: initcheck cannot see reads of 'spare'"));
}

TEST_F(FakeGpus, ACaseThatFitsOnlyAloneIsRunAlone) {
  expect_all_verified(run(R"({"plugin": "faults"})", "--budget 0", with("FAKE_SMALL=1")));
}

TEST_F(FakeGpus, APowerCapThatEndsWithTheWorkIsNoDisturbance) {
  const Ran own = run(R"({"plugin": "faults"})", "--budget 0", with("FAKE_CAP=passing"));
  EXPECT_THAT(diagnoses(own.only()), AllOf(HasSubstr("power_capped"), Not(HasSubstr("cool"))));
  EXPECT_THAT(own.only().timing.value().disturbed_runs, testing::IsEmpty());
  EXPECT_THAT(
      diagnoses(run(R"({"plugin": "faults"})", "--budget 0", with("FAKE_CAP=lasting")).only()),
      HasSubstr("disturbed by: power cap"));
}

TEST_F(FakeGpus, NorIsOneThatOutlastsASustainedLoad) {
  const Ran ran =
      run(R"({"plugin": "faults", "load": "sustained"})", "--budget 0", with("FAKE_CAP=lasting"));
  EXPECT_THAT(ran.only().timing.value().disturbed_runs, testing::IsEmpty());
}

TEST_F(FakeGpus, EveryWorkerGetsTheSurveysCuptiAndTheResultNamesIt) {
  const Ran ran =
      run(R"({"plugin": "faults"})", "--budget 0", with("FAKE_CUPTI=/lib/libcupti.so.1.2"));
  expect_all_verified(ran);
  EXPECT_EQ(ran.result.environment.cupti, "libcupti.so.1.2");
}

TEST_F(FakeGpus, CleanNeedsProofThatTheCheckerRanTheWorkload) {
  for (const auto& [how, words] : {std::pair{"usage", "Usage:"},
                                   {"idle", "0 errors"},
                                   {"detached", "without checking"},
                                   {"no_report", "no whole report"}}) {
    const Ran ran = check(std::string("FAKE_CHECKER=") + how);
    EXPECT_EQ(ran.status, 1) << how;
    for (const Case& each : ran.result.cases) {
      EXPECT_EQ(each.status, Status::not_checked);
      EXPECT_THAT(diagnoses(each), AllOf(HasSubstr("tree/bin/compute-sanitizer"),
                                         HasSubstr("9.9.9"), HasSubstr(words)));
    }
  }
  const Ran missing = run(R"({"plugin": "faults", "modes": "memcheck"})", "--device cpu",
                          "PATH=$PWD/tree/libexec:$(dirname $(command -v harness))");
  EXPECT_THAT(diagnoses(missing.only()), HasSubstr("checker_missing"));
}

}  // namespace
}  // namespace harness::test
