// Commands as targets, as far as a machine with no GPU shows them.
#include <fmt/format.h>

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::ElementsAre;

class Command : public Program {
 protected:
  Ran record(const std::string& arguments) const {
    Ran ran = shell("harness record --device cpu --budget 0 -o out.json " + arguments);
    if (ran.status < 2) ran.result = read_result(dir_ / "out.json");
    return ran;
  }

  void script(const std::string& name, const std::string& body) const {
    std::filesystem::create_directories((dir_ / name).parent_path());
    write(name, "#!/bin/sh\n" + body + "\n");
    std::filesystem::permissions(dir_ / name, std::filesystem::perms::owner_all);
  }

  static std::string faulty() { return build_dir() / "tests/programs/faulty"; }
};

TEST_F(Command, RunsOnceForEachRunAndSaysThatTheTimeIsWallTime) {
  const Ran ran = record("--runs 5 -- sh -c 'echo run >> log; sleep 0.05'");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(read("log"), "run\nrun\nrun\nrun\nrun\n");
  EXPECT_EQ(ran.only().timing->timer, Timer::wall);
  EXPECT_GE(ran.only().timing->time_ns, 50e6);
  EXPECT_FALSE(ran.only().verified);
  EXPECT_THAT(diagnoses(ran.only()), HasSubstr("wall time, since no GPU is in use"));
}

TEST_F(Command, ArgumentsReachNoShellAndNoOption) {
  script("show", R"(printf '[%s]' "$@" > seen)");
  EXPECT_EQ(record("-- ./show '$(touch bad)' '*' '' '{x}{side}' -o --help -- '[a,b]'").status, 0);
  EXPECT_EQ(read("seen"), "[$(touch bad)][*][][{x}{side}][-o][--help][--][[a,b]]");
  EXPECT_FALSE(exists(dir_ / "bad"));
}

TEST_F(Command, AFailureGetsNoTimeAndCanBeRepeated) {
  for (const auto& [arguments, status, words] :
       {std::tuple{"-- sh -c 'echo why; exit 3'", Status::error, "status 3"},
        {"-- sh -c 'echo why; exit 139'", Status::error, "status 139"},
        {"-- sh -c 'echo why; kill -SEGV $$'", Status::crashed, "SIGSEGV"},
        {"--expect '^sum \\d+$' -- echo why", Status::wrong_result, "does not match"},
        {"--timeout 0.5 -- sh -c 'echo why; sleep 20'", Status::timeout, "deadline"}}) {
    const Ran ran = record(arguments);
    EXPECT_EQ(ran.status, 1) << arguments;
    EXPECT_EQ(ran.only().status, status);
    EXPECT_FALSE(ran.only().timing);
    EXPECT_THAT(diagnoses(ran.only()), HasSubstr(words));
    EXPECT_EQ(ran.only().output, "why\n");
    EXPECT_THAT(shell(ran.only().repeat).out, HasSubstr(words));
  }
}

TEST_F(Command, ALateFailureTakesTheTimeAway) {
  const Ran ran = record("-- sh -c 'echo >> log; test $(wc -l < log) -lt 3'");
  EXPECT_EQ(ran.only().status, Status::error);
  EXPECT_FALSE(ran.only().timing);
}

TEST_F(Command, ExpectVerifiesUnlessSilenceWouldPass) {
  EXPECT_TRUE(record("--expect '^sum \\d+$' -- printf 'a\\nsum 12\\nb'").only().verified);
  EXPECT_FALSE(record("--expect '.*' -- true").only().verified);
}

TEST_F(Command, AFloodOfOutputIsBoundedAndBothEndsAreSearched) {
  const Ran ran = record(
      "--expect 'first[^]*last' -- sh -c 'echo first; head -c 50000000 /dev/zero; echo last'");
  EXPECT_TRUE(ran.only().verified) << ran.out;
  EXPECT_LT(read("out.json").size(), 10'000U);
}

TEST_F(Command, LeavesNoProcessWhenItEndsOrIsStopped) {
  script("spawn", "setsid sleep 30 & echo $! >> pids; sleep $1");
  EXPECT_EQ(record("-- ./spawn 0").status, 0);
  EXPECT_NE(shell("rm -f out.json; timeout 1 harness record --device cpu -o out.json -- ./spawn 30")
                .status,
            0);
  EXPECT_EQ(shell("wc -l < pids; for pid in $(cat pids); do kill -0 $pid && echo alive; done").out,
            "5\n");
}

TEST_F(Command, OnceIsOneRunAndASelectionThatCannotApplyIsSaidNotTo) {
  const std::string job = "harness record --device cpu -o out.json --once ";
  const Ran ran = shell(job + "--range step --kernel gemm -- sh -c 'echo run >> log'");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(read("log"), "run\n");
  const Case only = read_result(dir_ / "out.json").cases.at(0);
  EXPECT_THAT(diagnoses(only), HasSubstr("not that of the range or the kernels"));
  EXPECT_FALSE(has_diagnosis(only, "noisy") || has_diagnosis(only, "unfinished"));
  EXPECT_EQ(shell(job + "--runs 5 -- true").status, 2);
  EXPECT_THAT(shell(job + "--kernel '(' -- true").err, HasSubstr("not a regular expression"));
}

TEST_F(Command, EveryRunGetsTheWholeInput) {
  const std::string job = "harness record --device cpu --budget 0 -o out.json -- sh -c ";
  EXPECT_EQ(shell("seq 100000 > in; (read one; " + job + "'wc -l >> log') < in; cat in | " + job +
                  "'wc -l >> log'; yes | " + job + "'head -1 >> log'")
                .status,
            0);
  EXPECT_EQ(shell("uniq -c log | xargs").out, "4 99999 4 100000 4 y\n");
}

TEST_F(Command, InputThatNoRunReadsIsLeftAlone) {
  EXPECT_EQ(shell("seq 3 | while read n; do harness record --device cpu --budget 0 -o out.json -- "
                  "true > log; echo $n; done")
                .out,
            "1\n2\n3\n");
}

TEST_F(Command, NotesWorkThatWasKilledOrWasDoneOnlyOnce) {
  EXPECT_THAT(diagnoses(record("-- sh -c 'sleep 9 &'").only()),
              testing::ContainsRegex("killed_background[^\n]*: sleep"));
  EXPECT_FALSE(has_diagnosis(record("-- sh -c 'true &'").only(), "killed_background"));
  EXPECT_TRUE(has_diagnosis(record("-- sh -c 'test -e made || { sleep 0.7; touch made; }'").only(),
                            "first_run_differs"));
}

TEST_F(Command, AConfigGivesAxesVariablesAndItsFolder) {
  script("sub/app", R"(echo "$1 $2 $CUDA_X" >> log)");
  write("sub/c.json", R"({"command": ["./app", "n={n}", "{tag}"], "name": "mine",
      "params": {"n": [1e3, "2^4"], "tag": "007"}, "env": {"CUDA_X": "x"}})");
  ASSERT_EQ(shell("harness sub/c.json --dry-run").status, 0);
  EXPECT_FALSE(exists(dir_ / "sub/log"));
  ASSERT_EQ(shell("harness sub/c.json --device cpu --budget 0 -o out.json").status, 0);
  EXPECT_EQ(shell("sort -u sub/log").out, "n=1000 007 x\nn=16 007 x\n");
  const Case first = read_result(dir_ / "out.json").cases.at(0);
  EXPECT_EQ(first.plugin, "mine");
  EXPECT_THAT(first.command, ElementsAre("./app", "n=1000", "007"));
  EXPECT_EQ(record("--set n=1,2,3 -- echo '{n}'").result.cases.size(), 3U);
}

TEST_F(Command, ShardsMergeAndAChangedProgramIsNotResumed) {
  script("app", "true");
  const std::string job = "harness record --device cpu --budget 0 --set n=1,2 ";
  EXPECT_EQ(shell(fmt::format("{0} --shard 1/2 -o 1.json -- ./app {{n}} && {0} --shard 2/2 -o "
                              "2.json -- ./app {{n}} "
                              "&& harness merge 1.json 2.json -o all.json",
                              job))
                .status,
            0);
  EXPECT_EQ(read_result(dir_ / "all.json").cases.size(), 2U);
  script("app", "false");
  EXPECT_THAT(shell(job + "--shard 1/2 -o 1.json --resume -- ./app {n}").err,
              HasSubstr("app has changed"));
}

TEST_F(Command, BadInputIsRefusedBeforeAnythingRuns) {
  for (const auto& [config, words] :
       {std::pair{R"({"command": "touch ran"})", "must be a list"},
        {R"({"command": ["./none"]})", "./none is not a program"},
        {R"({"command": ["touch", "ran"], "plugin": "sdk"})", "beside plugin"},
        {R"({"command": ["touch", "ran", "{m}"], "params": {"n": 1}})", "has no {n}"},
        {R"({"command": ["touch", "ran"], "expect": "("})", "not a regular expression"},
        {R"({"command": ["touch", "ran"], "modes": "profile"})", "needs a plugin"},
        {R"({"command": ["touch", "ran"], "cache": "warm"})", "need a plugin"},
        {R"({"workloads": [{"command": ["touch", "ran"]}, {"command": ["touch", "b"]}]})",
         "its own name"}}) {
    const Ran ran = run(config);
    EXPECT_EQ(ran.status, 2) << config;
    EXPECT_THAT(ran.err, HasSubstr(words));
  }
  for (const auto& [arguments, words] :
       {std::pair{"--command 'touch ran'", "twice or more"},
        {"--command 'touch ran' --command 'echo \"a'", "never closed"},
        {"--command 'touch ran' --command 'echo > a'", "no shell runs"},
        {"--command 'touch ran' --command ''", "no program"}}) {
    EXPECT_THAT(shell(std::string("harness ab ") + arguments).err, HasSubstr(words));
  }
  EXPECT_FALSE(exists(dir_ / "ran"));
}

TEST_F(Command, AbSplitsWordsAsAShellWouldAndFindsTheSlowerSide) {
  script("old", R"(printf '[%s]' "$@" > seen)");
  script("new", "sleep 0.3");
  const Ran ran = shell(
      R"(harness ab --device cpu --budget 0 --command './old a\ b "c \"d\"" $HOME ""' --command ./new)");
  EXPECT_EQ(ran.status, 1) << ran.out << ran.err;
  EXPECT_EQ(read("seen"), R"([a b][c "d"][$HOME][])");
}

TEST_F(Command, AbFillsInEachSidesFolder) {
  script("old/app", "true");
  script("new/app", "false");
  write("c.json", R"({"command": ["{side}/app"]})");
  const Ran ran = shell("harness ab c.json old new --device cpu --budget 0");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, HasSubstr("broken: app"));
}

TEST_F(Command, OtherArgumentsAreNoOtherFileAndAreNotPooled) {
  script("app", "true");
  const std::string job = "mkdir -p all; harness record --device cpu --budget 0 -o all/";
  ASSERT_EQ(shell(job + "a.json -- sh app 1 && " + job + "b.json -- sh app 2").status, 0);
  EXPECT_THAT(shell("harness diff all/a.json all/b.json").out,
              testing::AllOf(HasSubstr("command: sh app 1 -> sh app 2"), Not(HasSubstr("hash"))));
  EXPECT_THAT(shell("harness diff all all").err, HasSubstr("different arguments"));
  EXPECT_THAT(shell("harness report all/a.json --format csv").out, Not(HasSubstr("cold")));
}

TEST_F(Command, ValgrindFindsFaultsInTheProgramAndItsChildren) {
  EXPECT_EQ(record("--mode memcheck -- " + faulty()).only().status, Status::ok);
  EXPECT_EQ(record("--mode memcheck -- " + faulty() + " leak").only().findings.at(0).kind, "leak");
  const Ran ran = record("--mode memcheck -- sh -c '" + faulty() + " overrun; true'");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.only().findings.at(0).kind, "invalid_write");
  EXPECT_EQ(ran.only().findings.at(0).line, line_of("tests/programs/faulty.c", "WRITE"));
}

TEST_F(Command, ACheckerThatWasNeverInsideProvesNothing) {
  script("bin/valgrind", R"(for word; do case $word in --xml-file=*)
      echo '<valgrindoutput><errorcounts/></valgrindoutput>' > "${word#*=}"; esac; done; exec true)");
  const Ran ran = shell("PATH=$PWD/bin:$PATH harness record --device cpu --mode memcheck -- true");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, HasSubstr("not_checked"));
}

}  // namespace
}  // namespace harness::test
