// The terminal's tables: their width, their order, and the notes under them.
#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::ContainsRegex;

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

Case variant(const char* name, Case each) {
  each.params["variant"] = name;
  return each;
}

class Tables : public Program {
 protected:
  std::string report(std::vector<Case> cases, const std::string& options = "") const {
    write("r.json", result_json(result_of(std::move(cases))));
    return shell("harness report r.json " + options).out;
  }
};

TEST_F(Tables, EachSortHasOneRowWithItsParametersAndItsStatus) {
  const std::string file = source_dir() / "results/sorts/thrust.json";
  const Ran ran = shell("harness report " + file +
                        " | tee out | grep -cE '^  (false|true) .* [mµ]s .* (ok|noisy)$'");
  EXPECT_EQ(ran.out, "18\n") << read("out");
  EXPECT_EQ(shell("LC_ALL=C.UTF-8 grep -cE '.{101}' out").out, "0\n");
  EXPECT_THAT(read("out"), ContainsRegex("no room for: .*memory"));
  EXPECT_THAT(shell("harness report --format markdown " + file).out, HasSubstr("| memory |"));
}

TEST_F(Tables, LabelsTooWideForARowStandAboveTheRowsThatShareThem) {
  std::vector<Case> cases;
  for (const char letter : {'a', 'b'}) {
    for (const char* name : {"old", "new"})
      cases.emplace_back(variant(name, timed(1, 1e6))).params["path"] = std::string(80, letter);
  }
  const std::string text = report(cases);
  EXPECT_THAT(text, ContainsRegex("\n  path=b+\n +old +1.00 ms[^\n]* ok\n +new +1.00 ms"));
  EXPECT_THAT(text, Not(HasSubstr("no room")));
}

TEST_F(Tables, RivalsStandTogetherWithTheBaselineFirst) {
  const std::vector<Case> cases{variant("a", timed(1, 1e6)), variant("a", timed(2, 2e6)),
                                variant("b", timed(1, 3e6)), variant("b", timed(2, 4e6))};
  EXPECT_THAT(report(cases),
              ContainsRegex("n +variant .*\n  1 +a .*\n  1 +b .*\n  2 +a .*\n  2 +b "));
  EXPECT_THAT(report(cases, "--baseline n=2"),
              ContainsRegex("variant +n .*\n  a +2 .*\n  a +1 .*\n  b +2 .*\n  b +1 "));
}

TEST_F(Tables, NotesThatDifferOnlyInFiguresAreSaidOnceAndSoIsARemedy) {
  std::vector<Case> cases{timed(1, 1e6), timed(2, 1e6), timed(3, 1e6), timed(4, 1e6),
                          timed(1, 1e6)};
  const std::array messages{"it took 900 ms, in 'x'", "it took 1.20 s, in 'x'",
                            "it took 35.0 s, in 'x'", "it took 1.20 s, in 'y'", "elsewhere"};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].diagnoses = {{"slow_start", messages.at(i), "Profile it."},
                          {"noisy", "too wide", "Raise the budget."}};
  }
  cases.back().plugin = "q";
  const std::string text = report(cases);
  EXPECT_THAT(text, HasSubstr("[n=1, and 2 more like it] slow_start: it took 900 ms, in 'x'."));
  EXPECT_THAT(text, HasSubstr("[n=4] slow_start: it took 1.20 s, in 'y'."));
  EXPECT_THAT(text, HasSubstr("slow_start: elsewhere.\n"));
  EXPECT_EQ(count_of(text, "slow_start"), 3);
  EXPECT_EQ(count_of(text, "Raise the budget."), 1);
}

TEST_F(Tables, OnlyTheMarksThatAppearAreExplained) {
  std::vector<Case> cases{timed(1, 4e6), timed(2, 2e6), timed(3, 1e6)};
  EXPECT_THAT(report(cases, "--baseline n=1"),
              Not(ContainsRegex("speed is|prepared|noisy|not verified|dispatch")));
  for (Case& each : cases) each.timing->runs[Timer::wall] = each.timing->runs[Timer::cupti];
  cases[0].timing->timer = Timer::wall;
  cases[1].prepared = {"w"};
  cases[1].timing->series["dispatch_ns"] = {21e3};
  cases[2].verified = false;
  const std::string text = report(cases, "--baseline n=1");
  EXPECT_THAT(
      text,
      HasSubstr("[n=2, and 1 more like it] speed is by the wall timer for both: 2.00 ms against"));
  EXPECT_EQ(count_of(text, "prepared: "), 1);
  EXPECT_THAT(text, ContainsRegex("dispatch.* 21.0 µs .*\n3 ok; 1 not verified\n"));
}

TEST_F(Tables, AChartsLegendKeepsTheWordsThatTellRivalsApart) {
  const std::string file = source_dir() / "results/sorts/thrust.json";
  EXPECT_THAT(shell("harness report --format html " + file).out,
              HasSubstr(">… key=u32 order=random variant=sequence<"));
}

TEST_F(Tables, AMessageOfSeveralLinesKeepsThem) {
  Case failed = ended(1, Status::error);
  failed.diagnoses[0].message = "at 2:4:\n  y = f(x)\n      ^";
  EXPECT_THAT(report({failed}), HasSubstr("  at 2:4: [code]\n      y = f(x)\n          ^\n"));
}

TEST_F(Tables, AMetricIsAColumnUnlessEveryCaseSharesIt) {
  std::vector<Case> cases{timed(1, 1e6), timed(2, 1e6)};
  cases[0].metrics = {{"count", 819194025.0}, {"price", 10.449810504522562}};
  cases[1].metrics = {{"count", 819194025.0}, {"price", 10.44440050910139}};
  EXPECT_THAT(report(cases),
              ContainsRegex("price +status\n.* 10.4498 +ok\n.* 10.4444 +ok\n  count=819194025\n"));
}

}  // namespace
}  // namespace harness::test
