// Other tools' files, through the commands that read them.
#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "result/files/any.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

double time_of(const Case& each) {
  return each.timing.value().runs.at(each.timing->timer).at(0).at(0);
}

class Foreign : public Program {
 protected:
  static std::string sample(const char* tool, const std::string& from = "",
                            const std::string& to = "") {
    return boost::replace_all_copy(read_source(fmt::format("tests/data/foreign/{}.json", tool)),
                                   from, to);
  }

  // Three files a side, a little apart, with `copy` at about `seconds`.
  void write_folder(const std::string& name, double seconds) const {
    create_directory(dir_ / name);
    for (int i = 0; i < 3; ++i) {
      write(fmt::format("{}/{}.json", name, i),
            sample("nvbench", "2.5e-05", fmt::to_string(seconds * (1 + i * 0.0005))));
    }
  }
};

TEST_F(Foreign, NvbenchStatesKeepTheirUnitsAxesAndOutcomes) {
  const Result result = parse_any(sample("nvbench"), dir_ / "a.json");
  ASSERT_EQ(result.cases.size(), 4);
  const Case& cold = result.cases[0];
  EXPECT_EQ(cold.params, (Params{{"T", std::string("64")}, {"n", std::int64_t{1024}}}));
  EXPECT_DOUBLE_EQ(time_of(cold), 25'000);
  EXPECT_DOUBLE_EQ(cold.timing.value().time_ns, 25'000);
  EXPECT_DOUBLE_EQ(cold.work.bytes, 100'000);
  EXPECT_FALSE(cold.verified);
  EXPECT_EQ(result.cases[1].cache, Cache::warm);
  EXPECT_DOUBLE_EQ(time_of(result.cases[1]), 20'000);
  EXPECT_EQ(result.cases[2].status, Status::skipped);
  EXPECT_EQ(result.cases[3].status, Status::error);
}

TEST_F(Foreign, SamplesAreFoundBesideTheFileAndMustBeWhole) {
  write("a.json", sample("nvbench"));
  create_directory(dir_ / "nvbench.json-bin");
  const std::array seconds{24e-6F, 24e-6F, 27e-6F};
  const std::string bytes(reinterpret_cast<const char*>(seconds.data()), sizeof seconds);
  write("nvbench.json-bin/0.bin", bytes);
  EXPECT_THAT(shell("harness report a.json").out, HasSubstr("24.0 µs"));
  // A side with no samples is compared by the means.
  write("b.json", sample("nvbench", "0.bin", "1.bin"));
  EXPECT_THAT(shell("harness diff a.json b.json --format json").out,
              HasSubstr(R"("timer":"nvbench","old_ns":25000)"));
  write("nvbench.json-bin/0.bin", bytes.substr(1));
  EXPECT_THAT(shell("harness report a.json").err, HasSubstr("does not hold the 3 samples"));
}

TEST_F(Foreign, GoogleBenchmarkRowsBecomeCasesWithoutTheirStatistics) {
  const Result result = parse_any(sample("gbench"), "a.json");
  EXPECT_EQ(result.started, "2026-02-28T23:30:00Z");
  ASSERT_EQ(result.cases.size(), 5);
  EXPECT_EQ(to_text(result.cases[0]), "Fix/Copy arg1=8 real_time=true threads=2");
  EXPECT_EQ(result.cases[0].timing.value().runs.begin()->second, (Runs{{2000, 2200}}));
  EXPECT_EQ(result.cases[1].plugin, "old");
  EXPECT_EQ(time_of(result.cases[1]), 3e6);
  EXPECT_EQ(result.cases[2].plugin, "running_mean");
  EXPECT_EQ(result.cases[3].status, Status::error);
  EXPECT_EQ(result.cases[4].status, Status::skipped);
}

TEST_F(Foreign, BenchmarksOfOneNameStayApartInEveryVersionsFiles) {
  for (const auto& [first, second] : {std::pair{R"(, "family_index": 0)", R"(, "family_index": 1)"},
                                      {R"(, "repetition_index": 0)", R"(, "repetition_index": 0)"},
                                      {R"(, "a": -nan)", R"(, "a": inf)"}}) {
    const Result result = parse_any(fmt::format(R"({{"context": {{}}, "benchmarks": [
        {{"name": "v/9.10", "real_time": 5{}}}, {{"name": "v/9.10", "real_time": 7{}}}]}})",
                                                first, second),
                                    "a.json");
    ASSERT_EQ(result.cases.size(), 2);
    EXPECT_EQ(to_text(result.cases[1]), "v arg1=9.10 duplicate=2");
    EXPECT_EQ(time_of(result.cases[1]), 7);
  }
}

TEST_F(Foreign, CpusAreToldApartByTheirCaches) {
  const auto on = [](const char* host, int l2_bytes) {
    return sample("gbench", R"("box")",
                  fmt::format(R"("{}", "caches": [{{"level": 2, "size": {}}}])", host, l2_bytes));
  };
  write("a.json", on("a", 1 << 19));
  write("b.json", on("b", 1 << 19));
  write("c.json", on("c", 1 << 20));
  EXPECT_THAT(shell("harness diff a.json b.json").out,
              testing::AllOf(HasSubstr("different hosts"), Not(HasSubstr("UUID"))));
  EXPECT_THAT(shell("harness diff a.json c.json").out, HasSubstr("different models"));
}

TEST_F(Foreign, AnNvbenchBenchmarkWithNoDevicesRanOnTheCpu) {
  const Result result =
      parse_any(sample("nvbench", R"("states")", R"("devices": null, "states")"), "a.json");
  EXPECT_EQ(result.environment.devices.at(result.cases.at(0).device).kind, DeviceKind::cpu);
}

TEST_F(Foreign, OneFileASideAllowsForTheNoiseBetweenProcesses) {
  write("a.json", sample("nvbench"));
  write("b.json", sample("nvbench", "2.5e-05", "2.575e-05"));
  write("c.json", sample("nvbench", "2.5e-05", "2.72e-05"));
  const Ran near = shell("harness diff a.json b.json");
  EXPECT_EQ(near.status, 0);
  EXPECT_THAT(near.out, HasSubstr("is one process"));
  EXPECT_EQ(shell("harness diff a.json c.json").status, 1);
}

TEST_F(Foreign, AChangeOfAFractionOfANanosecondCounts) {
  write("a.json", sample("gbench"));
  write("b.json", sample("gbench", "0.25", "0.3"));
  const Ran ran = shell("harness diff a.json b.json");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, HasSubstr("+20.0%"));
}

TEST_F(Foreign, AFolderPoolsItsFilesAsRuns) {
  write_folder("old", 25e-6);
  write_folder("same", 25.01e-6);
  write_folder("new", 25.5e-6);
  EXPECT_EQ(shell("harness diff old same --fail-on inconclusive").status, 0);
  EXPECT_EQ(shell("harness diff old new").status, 1);
  EXPECT_THAT(shell("harness diff old new -o old/1.json").err, HasSubstr("inputs"));
  write("new/other.json", sample("gbench"));
  EXPECT_THAT(shell("harness diff old new").err, HasSubstr("different tools"));
}

TEST_F(Foreign, OurOwnFilesPoolOnlyWithinOneBuildAndKeepAnyFailure) {
  create_directory(dir_ / "side");
  Result result = result_of({timed(1, 1000), timed(2, 2000)});
  write("side/a.json", result_json(result));
  result.cases[1] = ended(2, Status::wrong_result);
  write("side/b.json", result_json(result));
  const Result pooled = read_side(dir_ / "side", true).result;
  EXPECT_EQ(pooled.cases.at(0).timing.value().runs.at(Timer::cupti).size(), 16);
  EXPECT_EQ(pooled.cases.at(1).status, Status::wrong_result);
  result.environment.plugins.at(0).hash = "another";
  write("side/c.json", result_json(result));
  EXPECT_THAT(shell("harness diff side side").err, HasSubstr("different builds of p"));
}

TEST_F(Foreign, ToolsAreNeverComparedAndUnknownFilesAreRefused) {
  Result own = parse_any(sample("nvbench"), "a.json");
  own.cases.resize(1);
  own.cases[0].timing = timed(1, 25'000).timing;
  write("own.json", result_json(own));
  write("a.json", sample("nvbench"));
  const Ran ran = shell("harness diff a.json own.json");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.out, HasSubstr("not_comparable"));

  write("other.json", R"({"benchmarks": []})");
  EXPECT_THAT(shell("harness report other.json").err, HasSubstr("NVBench and Google Benchmark"));
  write("bad.json", sample("nvbench", "2.5e-05", "-1"));
  EXPECT_THAT(shell("harness report bad.json").err, HasSubstr("is not a time"));
}

}  // namespace
}  // namespace harness::test
