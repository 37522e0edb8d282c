// Slips on the command line that could lose a file, leak a secret or pass a gate.
#include <fmt/format.h>

#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

class Slips : public Program {
 protected:
  Slips() { write("c.json", R"({"plugin": "faults", "params": {"id": [1, 2]}})"); }

  // `quick` runs the harness on the CPU, with no further runs.
  Ran script(const std::string& text) const {
    return shell("quick() { harness \"$@\" --device cpu --budget 0; }\n" + text);
  }
};

TEST_F(Slips, OutputNeverReplacesAConfigSourcePluginOrShard) {
  script(R"(quick c.json --shard 1/2 -o 1.json; quick c.json --shard 2/2 -o 2.json
      cp c.json other.json; echo 'int x;' > k.cu; ln -s k.cu link; cp $HARNESS_PLUGIN_PATH/faults.so .)");
  const std::string before = shell("cksum *").out;
  for (const char* command : {"quick c.json", "harness merge 1.json 2.json",
                              "harness report 1.json", "harness diff 1.json 1.json"}) {
    for (const char* output : {"c.json", "other.json", "k.cu", "link", "faults.so"}) {
      EXPECT_EQ(script(fmt::format("{} -o {}", command, output)).status, 2) << command << output;
    }
  }
  EXPECT_THAT(shell("harness merge -o 1.json 2.json").err, HasSubstr("holds a shard"));
  EXPECT_THAT(shell("harness report -o 1.json 2.json").err, HasSubstr("overwrite a result"));
  EXPECT_EQ(shell("cksum *").out, before);
}

TEST_F(Slips, OutputMayReplaceItsOwnKindAndKeepsItsPermissions) {
  const Ran ran = script(R"(set -e; touch out.json; chmod 600 out.json
      for again in 1 2; do
        quick c.json -o out.json; quick c.json --shard 1/1 -o 1.json; harness merge 1.json -o all.json
        harness report out.json -o r.txt; harness diff out.json out.json --format json -o d.json
      done >/dev/null
      stat -c %a out.json)");
  EXPECT_EQ(ran.out, "600\n") << ran.err;
}

TEST_F(Slips, AReportReplacesOnlyAnEarlierReport) {
  write("a.json", result_json(result_of({timed(1, 1e6), ended(2, Status::wrong_result)})));
  for (const auto& [command, formats] :
       {std::pair{"report a.json", "text markdown html csv junit gbench gbench"},
        {"diff a.json a.json", "text markdown html csv junit json text"},
        {"history a.json", "text markdown html json text"}}) {
    EXPECT_EQ(shell(fmt::format("rm -f r; for f in {}; do harness {} --format $f -o r; done",
                                formats, command))
                  .err,
              "");
  }
  write("gbench.json", read_source("tests/data/foreign/gbench.json"));
  write("nvbench.json", read_source("tests/data/foreign/nvbench.json"));
  write("notes.txt", "3 changed files\n");
  write("README.md", "It prints:\n```\n1 ok\n```\n");
  write("times.csv", "name,iterations\ncopy,9\n");
  write("page.html", "<!DOCTYPE html><title>Mine</title>");
  write("w.npy", "\x93NUMPY");
  shell("harness report a.json --format gbench -o export.json");
  const std::string before = shell("cksum *").out;
  for (const char* command : {"report a.json", "diff a.json a.json", "history a.json"}) {
    for (const char* output : {"gbench.json", "nvbench.json", "notes.txt", "README.md", "times.csv",
                               "page.html", "w.npy", "export.json", "a.json.partial"}) {
      EXPECT_EQ(shell(fmt::format("harness {} -o {}", command, output)).status, 2) << output;
    }
  }
  EXPECT_EQ(shell("cksum *").out, before);
}

TEST_F(Slips, FilesFromOneCardShareItInAReport) {
  Result result = result_of({timed(1, 1e6)});
  result.started = "2026-01-01T03:00:00Z";
  write("a.json", result_json(result));
  result.started = "2026-02-02T03:00:00Z";
  write("b.json", result_json(result));
  EXPECT_THAT(shell("harness report a.json b.json").out,
              AllOf(HasSubstr("a.json (2026-01-01), b.json (2026-02-02)"), HasSubstr("\n  b.json "),
                    Not(HasSubstr("Device"))));
  EXPECT_THAT(shell("harness report a.json b.json --format html").out, Not(HasSubstr("Undated")));
  result.environment.devices[0].uuid = "GPU-2";
  write("b.json", result_json(result));
  EXPECT_THAT(shell("harness report a.json b.json").out, HasSubstr("Device 1"));
}

TEST_F(Slips, AMergeWithGapsLeavesACompleteOne) {
  script(
      "for i in 1 2; do quick c.json --shard $i/2 -o $i.json; done; harness merge [12].json -o "
      "all.json");
  EXPECT_EQ(shell("harness merge 1.json -o all.json").status, 2);
  EXPECT_TRUE(read_result(dir_ / "all.json").complete);
}

TEST_F(Slips, StandardOutputByNameIsAppendedTo) {
  write("a.json", result_json(result_of({timed(1, 1e6)})));
  shell(
      "echo first > log; harness report a.json -o /dev/stdout >> log\n"
      "{ echo first; harness report a.json -o /dev/fd/3; echo last; } > log2 3>&1");
  EXPECT_THAT(read("log"), AllOf(testing::StartsWith("first\n"), HasSubstr("1 ok")));
  EXPECT_EQ(read("log2"), read("log") + "last\n");
}

TEST_F(Slips, ResumeNamesAChangedVariableOrLibrary) {
  script("quick c.json -o out.json");
  for (const char* name : {"CUDA_MODULE_LOADING", "NVIDIA_TF32_OVERRIDE", "CUDA_OWN"}) {
    EXPECT_THAT(script(fmt::format("{}=0 quick c.json -o out.json --resume", name)).err,
                HasSubstr(name));
  }
  EXPECT_EQ(script("CUDA_VISIBLE_DEVICES=3 quick c.json -o out.json --resume").status, 0);

  Result earlier = read_result(dir_ / "out.json");
  earlier.cases.pop_back();
  earlier.complete = false;
  Library& library = earlier.environment.plugins.at(0).libraries.at(0);
  library.build_id = "00";
  write("out.json", result_json(earlier));
  EXPECT_THAT(script("quick c.json -o out.json --resume").err,
              HasSubstr("the library " + library.name));
  EXPECT_EQ(read_latest(dir_ / "out.json").result.cases.size(), 1);
}

TEST_F(Slips, APathInTheHomeFolderStaysPrivateResumesAndRepeats) {
  const std::string home = "export HOME=$PWD/link USER=secret\n";
  const std::string command =
      home + "quick c.json --set log=$HOME/log,$PWD/real/log2,id=1,fault=none,wrong -o out.json";
  EXPECT_EQ(
      script("mkdir real; ln -s real link\nCUDA_LICENSE_TOKEN=secret; export CUDA_LICENSE_TOKEN\n" +
             command)
          .status,
      1);
  EXPECT_THAT(read("out.json"),
              AllOf(Not(HasSubstr("secret")), Not(HasSubstr("/real")), Not(HasSubstr("/link"))));
  EXPECT_THAT(script("rm real/*; export CUDA_LICENSE_TOKEN=secret\n" + command + " --resume").err,
              HasSubstr("16 of 16 runs"));
  EXPECT_EQ(shell("ls real").out, "");
  script(home + read_result(dir_ / "out.json").cases.at(1).repeat);
  EXPECT_EQ(shell("ls real").out, "log\n");
  EXPECT_THAT(script(home + "quick c.json --set log=$HOME/log,$PWD/real/log").err,
              HasSubstr("two cases would be stored as"));
}

TEST_F(Slips, AHugeValueInManyCasesIsRefused) {
  std::string ids = "0";
  for (int id = 1; id < 10'000; ++id) ids += fmt::format(",{}", id);
  write("c.json", fmt::format(R"({{"plugin": "faults", "params": {{"log": "{}", "id": [{}]}}}})",
                              std::string(1 << 20, 'x'), ids));
  EXPECT_THAT(shell("harness c.json --dry-run").err, HasSubstr("put long values in files"));
}

TEST_F(Slips, WhatWasLeftOutOnPurposeIsNotMissing) {
  const char* config =
      R"({{"modes": ["timing", "profile"], "cache": "cold", "workloads": [{{"plugin": "faults"}}{}]}})";
  write("c.json", fmt::format(fmt::runtime(config), R"(, {"plugin": "plain_c"})"));
  write("less.json", fmt::format(fmt::runtime(config), ""));
  script("quick c.json -o old.json");
  const auto against_old = [&](const char* words) {
    return script(fmt::format(
        "quick {} -o new.json >/dev/null; harness diff old.json new.json --threshold 10000%",
        words));
  };
  const Ran narrowed = against_old("c.json --only faults --mode timing");
  EXPECT_EQ(narrowed.status, 0) << narrowed.out;
  EXPECT_THAT(narrowed.out, HasSubstr("3 not_run"));
  const Ran vanished = against_old("less.json --only faults --mode timing");
  EXPECT_EQ(vanished.status, 1);
  EXPECT_THAT(vanished.out, AllOf(HasSubstr("2 missing"), HasSubstr("1 not_run")));
}

TEST_F(Slips, OnlyIgnoresOtherPluginsThatWillNotLoad) {
  write("c.json",
        R"({"workloads": [{"plugin": "absent"}, {"plugin": "text.so"}, {"plugin": "faults"}]})");
  write("text.so", "text");
  EXPECT_EQ(script("quick c.json --only faults -o out.json").status, 0);
  EXPECT_THAT(script("quick c.json --only text").err, HasSubstr("not a shared object"));
}

TEST_F(Slips, CacheAndLoadAreOptions) {
  EXPECT_THAT(shell("harness c.json --dry-run --cache cold,warm --load burst,sustained").out,
              testing::EndsWith("cache=warm load=sustained\n8 cases\n"));
  EXPECT_THAT(shell("harness c.json --load steady").err, HasSubstr("'steady' is not a load"));
}

TEST_F(Slips, AnAbOrMergeInWhichNothingPassedEndsAsARunDoes) {
  EXPECT_EQ(script("p=$HARNESS_PLUGIN_PATH; quick ab c.json $p $p --set fault=wrong -o out").status,
            1);
  EXPECT_EQ(
      script(
          "quick c.json --set fault=skip --shard 1/1 -o 1.json; harness merge 1.json -o all.json")
          .status,
      2);
}

TEST_F(Slips, EveryNoisyRowIsMarked) {
  Result result = result_of({timed(1, 1e6), timed(2, 1e6), timed(3, 1e6), timed(4, 1e6)});
  for (int i = 0; i < 3; ++i) result.cases[i].diagnoses.push_back({"noisy", "wide", "Wait."});
  write("a.json", result_json(result));
  EXPECT_EQ(shell("harness report a.json | grep -c 'cupti  *noisy$'").out, "3\n");
  EXPECT_THAT(shell("harness report a.json").out,
              AllOf(HasSubstr("  noisy: wide"), Not(HasSubstr("more"))));
}

}  // namespace
}  // namespace harness::test
