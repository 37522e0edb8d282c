// Interrupts, kills, resuming, and outputs that cannot be written.
#include <fmt/format.h>

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

class Survival : public Program {
 protected:
  Survival() { write("config.json", kConfig); }

  // Sends the signal once the second run is under way.
  Ran stop_with(const std::string& signal, const std::string& options = "-o out.json") const {
    return shell(fmt::format(R"sh(harness config.json --device cpu --budget 0 {} & run=$!
        until [[ $(cut -d' ' -f1 log | sort -u | wc -l) -ge 2 ]]; do sleep 0.01; done 2>/dev/null
        kill -{} $run; wait $run; echo $?
        for try in $(seq 500); do alive=$(cut -d' ' -f1 log | sort -u | xargs -I% ls -d /proc/% 2>/dev/null); [[ $alive ]] || break; sleep 0.01; done
        echo "alive:$alive"; rm log)sh",
                             options, signal));
  }

  static std::size_t runs_in(const Result& result) {
    std::size_t runs = 0;
    for (const Case& each : result.cases) runs += each.timing.value().runs.at(Timer::wall).size();
    return runs;
  }

  // Each run of a case is one process.
  std::size_t runs_logged() const {
    return std::stoul(shell("cut -d' ' -f1,4 log | sort -u | wc -l").out);
  }

  static constexpr const char* kConfig =
      R"({"plugin": "faults", "params": {"log": "log", "pause_ms": 30, "id": [1, 2]}})";
  static constexpr const char* kResume =
      "harness config.json --device cpu --budget 0 -o out.json --resume";
};

TEST_F(Survival, CtrlCLeavesAValidFileThatResumes) {
  EXPECT_THAT(stop_with("INT").out, testing::EndsWith("130\nalive:\n"));
  const Result result = read_result(dir_ / "out.json");
  EXPECT_FALSE(result.complete);
  EXPECT_TRUE(has_diagnosis(result.cases.at(1), "unfinished"));
  EXPECT_THAT(shell("harness diff out.json out.json").out, HasSubstr("incomplete"));
  EXPECT_EQ(shell(kResume).status, 0);
  EXPECT_EQ(runs_logged(), 8 - runs_in(result));
}

TEST_F(Survival, AfterKill9NoWorkerRemainsAndOnlyTheRestRuns) {
  EXPECT_EQ(stop_with("KILL").out, "137\nalive:\n");
  const std::size_t kept = runs_in(read_result(dir_ / "out.json"));
  EXPECT_GE(kept, 2);
  shell("printf '{\"plugin\": \"cut o' >> out.json.partial");
  EXPECT_EQ(shell(kResume).status, 0);
  EXPECT_EQ(runs_logged(), 8 - kept);
  const Result result = read_result(dir_ / "out.json");
  EXPECT_TRUE(result.complete && runs_in(result) == 8 &&
              !has_diagnosis(result.cases[0], "unfinished"));
  EXPECT_FALSE(exists(dir_ / "out.json.partial"));
}

TEST_F(Survival, ResumeFindsItsFileWithoutOAndOtherwiseStartsAfresh) {
  stop_with("KILL", "--resume");
  EXPECT_THAT(shell("harness config.json --device cpu --budget 0 --resume").err,
              HasSubstr("resuming"));
  EXPECT_EQ(shell("ls results | wc -l").out, "1\n");
}

TEST_F(Survival, ResumeRefusesAChangedJobAndKeepsItsRuns) {
  stop_with("KILL");
  const std::string journal = read("out.json.partial");
  EXPECT_THAT(shell(fmt::format("{} --set n=5", kResume)).err,
              HasSubstr("the config or the command line has changed"));
  EXPECT_THAT(
      shell(fmt::format("(cat $HARNESS_PLUGIN_PATH/faults.so; echo) > faults.so; {} --plugin-dir .",
                        kResume))
          .err,
      HasSubstr("the plugin faults has changed"));
  EXPECT_EQ(read("out.json.partial"), journal);
  EXPECT_THAT(shell(fmt::format(R"(sed -i 's/"kind":"cpu","name":"/&other /' out.json.partial; {})",
                                kResume))
                  .err,
              HasSubstr("the device has changed"));
}

TEST_F(Survival, AnInterruptedRerunLeavesTheCompleteResultAndFailsTheGate) {
  EXPECT_EQ(shell(fmt::format("{}; cp out.json old.json; rm log", kResume)).status, 0);
  EXPECT_THAT(stop_with("INT").out, HasSubstr("Result: out.json.partial"));
  EXPECT_EQ(read("out.json"), read("old.json"));
  const Ran gate = shell("harness diff old.json out.json");
  EXPECT_NE(gate.status, 0);
  EXPECT_THAT(gate.out, HasSubstr("out.json.partial was read"));
  EXPECT_THAT(shell(kResume).err, HasSubstr("resuming"));
  EXPECT_TRUE(read_result(dir_ / "out.json").complete && read("out.json") != read("old.json"));
  EXPECT_FALSE(exists(dir_ / "out.json.partial"));
}

TEST_F(Survival, ARerunWithoutResumeSetsTheJournalAside) {
  stop_with("KILL");
  const std::string journal = read("out.json.partial");
  const Ran ran = shell("harness config.json --device cpu --budget 0 --set pause_ms=0 -o out.json");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.err, HasSubstr("out.unfinished-1.json.partial"));
  EXPECT_EQ(read("out.unfinished-1.json.partial"), journal);
}

TEST_F(Survival, ABadOutputFailsBeforeMeasuring) {
  for (const char* output : {"missing/out.json", ".", "config.json"}) {
    EXPECT_EQ(shell(fmt::format("harness config.json --device cpu -o {}", output)).status, 2)
        << output;
  }
  EXPECT_THAT(shell("flock out.json.partial harness config.json --device cpu -o out.json").err,
              HasSubstr("another run is writing"));
  EXPECT_FALSE(exists(dir_ / "log"));
  EXPECT_EQ(read("config.json"), kConfig);
}

TEST_F(Survival, AFullDiskIsAnErrorThatLeavesTheEarlierFileWhole) {
  EXPECT_EQ(
      run(R"({"plugin": "faults", "params": {"id": [1, 2, 3, 4]}})", "--device cpu --budget 0")
          .status,
      0);
  const std::string earlier = read("out.json");
  const Ran full = shell("(ulimit -f 2; harness config.json --device cpu -o out.json)");
  EXPECT_EQ(full.status, 2);
  EXPECT_THAT(full.err, HasSubstr("cannot write"));
  EXPECT_EQ(read("out.json"), earlier);
  EXPECT_THAT(shell("harness config.json --device cpu --budget 0 -o /dev/full").err,
              HasSubstr("No space left"));
}

TEST_F(Survival, NoHomeFolderOrForeignVariableIsStored) {
  write("secret/config.json", R"({"plugin": "faults", "params": {"fault": "wrong"}})");
  shell(
      "cp $HARNESS_PLUGIN_PATH/faults.so secret; mkdir work; cd work; export HOME=$(dirname "
      "$PWD)/secret\n"
      "TOKEN=secret USER=secret CUDA_HOME=/opt/secret/cuda CUDA_CACHE_PATH=$HOME/cache harness "
      "$HOME/config.json --plugin-dir $HOME "
      "--device cpu -o ../out.json");
  EXPECT_THAT(read("out.json"), testing::AllOf(Not(HasSubstr("secret")), HasSubstr("~/cache")));
}

}  // namespace
}  // namespace harness::test
