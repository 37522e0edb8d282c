// The commands, plugin loading, the SDK and the shipped workloads, through the real program.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "result/files/result_file.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using Commands = Program;

constexpr const char* kQuick = "--device cpu --budget 0";

TEST_F(Commands, EveryHelpHasAnExampleAndBadUsageIsStatus2) {
  for (const char* command :
       {"", "run", "diff", "ab", "report", "exec", "merge", "list", "doctor", "new"}) {
    const Ran ran = shell(fmt::format("harness {} --help", command));
    EXPECT_EQ(ran.status, 0);
    EXPECT_THAT(ran.out, HasSubstr("Example:")) << command;
  }
  EXPECT_THAT(shell("harness --version").out, testing::StartsWith("harness 0."));
  for (const char* words :
       {"", "--nonsense", "missing.json", "diff a", "mtgp --device gpus", "mtgp --shard 3/2",
        "mtgp --mode time", "mtgp --timeout 0", "mtgp --precision 1", "diff a b --allow slow",
        "list --plugin-dir missing", "new 1x"}) {
    const Ran ran = shell(fmt::format("harness {}", words));
    EXPECT_TRUE(ran.status == 2 && ran.out.empty() && !ran.err.empty()) << words;
  }
}

TEST_F(Commands, DryRunValidatesAndRunsNothing) {
  EXPECT_THAT(shell("harness --dry-run --set blocks=1,2 --mode timing mtgp").out,
              testing::EndsWith("variant=tuned\n4 cases\n"));
  EXPECT_THAT(shell("harness mtgp --dry-run --set threads=257").err,
              HasSubstr("threads=257 is above the maximum of 256"));
  EXPECT_THAT(shell("harness mtgp --dry-run --set blocks=201").err, HasSubstr("cuRAND has 200"));
  EXPECT_THAT(shell("truncate -s 17M big.json; harness big.json").err,
              HasSubstr("16.0 MiB, the limit"));
  EXPECT_FALSE(exists(dir_ / "results"));
}

TEST_F(Commands, WithNoDriverTheCpuStandsInAndSaysSo) {
  if (has_gpu()) GTEST_SKIP() << "this machine has a GPU";
  const Ran ran = run(read_source("examples/twice/twice.json"), "--budget 0");
  expect_all_verified(ran);
  EXPECT_THAT(ran.out, AllOf(testing::StartsWith("Ran on the CPU"), HasSubstr("no NVIDIA driver")));
  EXPECT_EQ(ran.result.environment.devices.at(0).kind, DeviceKind::cpu);
  EXPECT_EQ(shell("harness config.json --device gpu").status, 2);
  EXPECT_THAT(shell("harness doctor").out, HasSubstr("catches a planted overrun"));
}

TEST_F(Commands, ColourAndTheBarAreForTerminals) {
  write("config.json", R"({"plugin": "twice", "params": {"n": 9}})");
  const auto on_terminal = [&](const char* variables) {
    return shell(fmt::format(
                     "TERM=xterm {} script -qec 'harness config.json {}' /dev/null </dev/null",
                     variables, kQuick))
        .out;
  };
  EXPECT_THAT(on_terminal("NO_COLOR="), AllOf(HasSubstr("\x1b[32m"), HasSubstr("[#####-")));
  EXPECT_THAT(on_terminal("NO_COLOR=1"), Not(HasSubstr("\x1b[32m")));
  const Ran piped = shell(fmt::format("harness config.json {}", kQuick));
  EXPECT_THAT(piped.out + piped.err, Not(HasSubstr("\x1b")));
}

TEST_F(Commands, APluginThatWillNotLoadIsNamedAndListShowsTheRest) {
  shell(
      "mkdir bad; cd bad; cp $HARNESS_PLUGIN_PATH/broken/* .; cp "
      "$HARNESS_PLUGIN_PATH/lib/libanswer.so no_entry.so; seq 99 > text.so");
  const Ran listed = shell("harness list --json --plugin-dir bad");
  for (const auto& [name, words] : {std::pair{"wrong_abi", "ABI version 99"},
                                    {"no_entry", "no entry symbol"},
                                    {"text", "not a shared object"},
                                    {"missing_library", "needs the library libanswer.so"},
                                    {"missing_symbol", "undefined symbol: answer"}}) {
    const Ran ran = run(fmt::format(R"({{"plugin": "{}"}})", name), "--plugin-dir bad");
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.err, AllOf(HasSubstr("was found"), HasSubstr(words)));
    EXPECT_THAT(listed.err, HasSubstr(words));
  }
  EXPECT_THAT(nlohmann::json::parse(listed.out)["plugins"].dump(),
              AllOf(HasSubstr("\"mtgp\""), HasSubstr("\"sm_"), HasSubstr("\"nvcc\"")));
  EXPECT_THAT(run(R"({"plugin": "mtpg"})").err, HasSubstr("did you mean 'mtgp'"));
}

TEST_F(Commands, PlainCPluginsOfTheFirstAbiEachRunTheirOwnCode) {
  write("sub/config.json", R"({"workloads": [{"plugin": "one.so"}, {"plugin": "same_symbols"}]})");
  shell(fmt::format(
      "cp $HARNESS_PLUGIN_PATH/plain_c.so sub/one.so; harness sub/config.json {} -o out.json",
      kQuick));
  const Result result = read_result(dir_ / "out.json");
  EXPECT_EQ(to_text(result.cases.at(0).metrics), "answer=1");
  EXPECT_EQ(to_text(result.cases.at(1).metrics), "answer=2");
}

TEST_F(Commands, TheSdkFillsRestoresResetsAndCompares) {
  const Ran ran =
      run(R"({"plugin": "sdk", "params": {"scale": 2.5, "wrap": [false, true]}})", kQuick);
  EXPECT_TRUE(ran.result.cases.at(0).verified) << ran.out;
  EXPECT_EQ(to_text(ran.result.cases[0].metrics), "not_a_number=nan scale=2.5");
  EXPECT_TRUE(has_diagnosis(ran.result.cases.at(1), "overflow"));
  EXPECT_THAT(diagnoses(run(R"({"plugin": "twice", "params": {"n": "2^45"}})").only()),
              HasSubstr("out_of_memory: for the buffer 'x', 128 TiB"));
  EXPECT_THAT(diagnoses(run(R"({"plugin": "twice", "params": {"n": -1}})").only()),
              HasSubstr("n=-1 does not fit"));
}

TEST_F(Commands, TheWorkloadsAreRightAtAwkwardSizes) {
  expect_all_verified(run(read_source("tests/awkward_sizes.json"), kQuick));
}

TEST_F(Commands, MtgpGivesTheKnownCounts) {
  const Ran ran =
      run(R"({"plugin": "mtgp", "params": {"samples": [100, 10000], "launches": 1}})", kQuick);
  EXPECT_EQ(to_text(ran.result.cases.at(0).metrics.at("low_bit_count")), "819301");
  EXPECT_EQ(to_text(ran.result.cases.at(1).metrics.at("low_bit_count")), "81922422");
}

TEST_F(Commands, ShardsMergeIntoTheWholeJob) {
  write("config.json", R"({"plugin": "faults", "params": {"id": [1, 2, 3, 4]}})");
  EXPECT_EQ(shell(fmt::format("for i in 1 2 3 4 5; do harness config.json {} --shard $i/5 -o "
                              "$i.json || exit; done; harness merge [1-5].json -o all.json",
                              kQuick))
                .status,
            0);
  EXPECT_EQ(read_result(dir_ / "all.json").cases.size(), 4);
  const Ran gap = shell("harness merge 1.json 2.json 4.json 5.json -o some.json");
  EXPECT_EQ(gap.status, 2);
  EXPECT_THAT(gap.err, HasSubstr("shard 3/5 is missing"));
}

TEST_F(Commands, AbTakesEachSideFromItsFolderWithItsLibraries) {
  write("config.json", R"({"plugin": "plain_c"})");
  const Ran ran = shell(R"(from=$HARNESS_PLUGIN_PATH; mkdir a b empty
      cp $from/plain_c.so a; cp $from/broken/missing_library.so b/plain_c.so; cp -r $from/lib b
      harness ab config.json a b/ --device cpu --budget 0.2 -o out)");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("answer: 1 -> 3"), HasSubstr("libanswer.so"),
                             HasSubstr("output_changed")));
  EXPECT_TRUE(read_result(dir_ / "out/a.json").complete &&
              read_result(dir_ / "out/b.json").complete);
  EXPECT_THAT(shell("harness ab config.json a empty").err, HasSubstr("no plain_c.so in empty"));
}

// The `schema` target rewrites it.
TEST_F(Commands, TheResultSchemaIsTheModels) {
  const Ran ran =
      shell(fmt::format("{} | diff - {}", (build_dir() / "libexec/harness/harness-schema").string(),
                        (source_dir() / "schemas/result.schema.json").string()));
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
}

TEST_F(Commands, ShippedFilesAndFreshResultsKeepToTheSchemas) {
  run(R"({"plugin": "faults", "modes": ["timing", "profile"], "params": {"fault": ["none", "segfault", "skip"]}})",
      kQuick);
  const Ran ran = shell(fmt::format(R"(shopt -s globstar; root='{}'
      check() {{ sed 's|^ *//.*||' "$2" | /usr/bin/python3 -m jsonschema "$root/schemas/$1.schema.json" || echo "BAD $2"; }}
      for file in "$root"/{{configs,examples,benchmarks,cmake/template}}/**/*.json; do check config "$file"; done
      for file in "$root"/results/*/*.json "$root/tests/data/result-v1.json" out.json; do check result "$file"; done
      harness "$root"/{{configs,benchmarks}}/**/*.json --dry-run >/dev/null || echo BAD
      echo '{{"plugin": "p", "parms": 1}}' > typo.json; check config typo.json)",
                                    source_dir().string()));
  EXPECT_EQ(ran.out, "BAD typo.json\n") << ran.err;
}

}  // namespace
}  // namespace harness::test
