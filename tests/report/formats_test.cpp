// Every format, through the real program, read back by the programs that it is meant for.
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

constexpr const char* kHostile =
    "=cmd|<script>document.title='pwned'</script>\x1b[2J\"x\",[a](b)\n# y";

class Formats : public Program {
 protected:
  Formats() {
    Result result =
        result_of({timed(1, 1e6), timed(10, 4e6), timed(100, 9e6), ended(7, Status::crashed)});
    for (Case& each : result.cases) each.work.bytes = 1e6;
    result.cases[0].kernels = {{.name = "scale(float*)", .registers = 40}};
    write("old.json", result_json(result));
    result.cases[1] = timed(10, 6e6);
    result.cases[3].diagnoses[0].message = result.cases[3].output = kHostile;
    result.cases.push_back(timed(1, 1e6));
    result.cases.back().params["label"] = kHostile;
    write("new.json", result_json(result));
  }

  bool has(const std::string& program) const { return shell("command -v " + program).status == 0; }
};

TEST_F(Formats, TextFitsAHundredColumnsAndShowsTheBaseline) {
  const Ran ran = shell("harness report old.json --baseline n=1e1");
  EXPECT_THAT(ran.out, AllOf(HasSubstr("4.00x"), HasSubstr("baseline"), HasSubstr("1.00 GB/s"),
                             HasSubstr("the remedy")));
  std::istringstream lines(ran.out + shell("harness diff old.json new.json").out);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(
        std::count_if(line.begin(), line.end(), [](char byte) { return (byte & 0xC0) != 0x80; }),
        100)
        << line;
  }
  EXPECT_THAT(shell("harness report old.json --baseline m=1").err, HasSubstr("did you mean 'n'"));
}

TEST_F(Formats, AReportOfSeveralFilesKeepsEachDevicesNote) {
  Result result = result_of({timed(1, 1e6)});
  result.environment.devices.at(0).note = "no driver";
  write("cpu.json", result_json(result));
  EXPECT_THAT(shell("harness report cpu.json old.json --format markdown").out,
              AllOf(HasSubstr("from cpu.json"), HasSubstr("no driver")));
}

TEST_F(Formats, HostileTextStaysText) {
  for (const std::string command : {"report new.json", "diff old.json new.json"}) {
    for (const std::string format : {"text", "markdown", "html", "csv", "junit"}) {
      const std::string out =
          shell(std::string("harness ").append(command).append(" --format ").append(format)).out;
      EXPECT_THAT(out, AllOf(HasSubstr("pwned"), Not(HasSubstr("\x1b")))) << format;
      if (format == "html" || format == "junit") {
        EXPECT_THAT(out, Not(HasSubstr("<script>document")));
      }
    }
  }
  EXPECT_THAT(shell("harness diff old.json new.json --format markdown").out,
              HasSubstr("=cmd\\|&lt;script>"));
  EXPECT_THAT(shell("harness report new.json --format csv").out,
              AllOf(HasSubstr(",\"'=cmd"), HasSubstr("\"\"x\"\"")));
}

TEST_F(Formats, TheJsonDiffHasTheContractsKeys) {
  const Ran ran = shell("harness diff old.json new.json --format json");
  EXPECT_EQ(ran.status, 1);
  const auto first = nlohmann::json::parse(ran.out)["cases"][0];
  EXPECT_EQ(first["verdict"], "slower");
  EXPECT_EQ(first["params"]["n"], 10);
  EXPECT_NEAR(first["ratio"].get<double>(), 1.5, 1e-9);
  EXPECT_LT(first["ci95"][0], first["ratio"]);
  EXPECT_TRUE(first["evidence"].is_array() && first["plugin"] == "p" && first["mode"] == "timing");
}

TEST_F(Formats, JunitCountsFailures) {
  for (const char* command : {"harness report new.json --format junit",
                              "harness diff old.json new.json --format junit"}) {
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(shell(command).out.c_str()));
    EXPECT_EQ(document.select_nodes("//testcase/failure").size(), 1);
    EXPECT_EQ(document.first_child().first_child().attribute("failures").as_int(), 1);
  }
}

TEST_F(Formats, GoogleBenchmarksCompareAcceptsGbench) {
  shell("for side in old new; do harness report $side.json --format gbench -o $side.gb; done");
  EXPECT_EQ(nlohmann::json::parse(read("old.gb"))["benchmarks"].size(),
            3 * (8 + 1));  // none failed
  if (shell("test -f /usr/share/benchmark/compare.py").status != 0) GTEST_SKIP() << "no compare.py";
  const Ran ran =
      shell("/usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks old.gb new.gb");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, testing::ContainsRegex("p/n=10_median +\\+0.5000"));
}

TEST_F(Formats, TheHtmlPageIsWholeAndInertInChromium) {
  shell("harness diff old.json new.json --format html -o page.html");
  EXPECT_THAT(read("page.html"), AllOf(Not(HasSubstr("http")), Not(HasSubstr(" src="))));
  if (!has("chromium")) GTEST_SKIP() << "no Chromium";
  const Ran ran = shell(
      "timeout 60 chromium --headless --no-sandbox --disable-background-networking "
      "--user-data-dir=profile --dump-dom page.html");
  EXPECT_THAT(ran.out,
              AllOf(HasSubstr("<title>harness diff</title>"), HasSubstr("New time over old"),
                    HasSubstr("time against n"), HasSubstr("<polyline"), HasSubstr("class=\"dots"),
                    HasSubstr(">scale<"), HasSubstr("the remedy"), HasSubstr("&lt;script&gt;"),
                    Not(HasSubstr("<script>document"))));
}

TEST_F(Formats, AnInputIsNeverOverwritten) {
  const std::string before = read("old.json");
  EXPECT_EQ(shell("harness diff old.json new.json -o ./old.json").status, 2);
  EXPECT_EQ(shell("harness report old.json -o old.json").status, 2);
  EXPECT_EQ(read("old.json"), before);
  EXPECT_THAT(shell("truncate -s 2G big.json; harness report big.json").err,
              HasSubstr("1.00 GiB, the limit"));
}

}  // namespace
}  // namespace harness::test
