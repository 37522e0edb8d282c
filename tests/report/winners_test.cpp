// Winners in each format, and the page of a sweep.
#include <pugixml.hpp>

#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

Case of_version(std::int64_t version, Case each) {
  each.params["version"] = version;
  each.work.bytes = 8 * static_cast<double>(std::get<std::int64_t>(each.params.at("n")));
  return each;
}

class Winners : public Program {
 protected:
  std::string report(std::vector<Case> cases, const std::string& options) const {
    write("r.json", result_json(result_of(std::move(cases))));
    const Ran ran = shell("harness report r.json " + options);
    return ran.out + ran.err;
  }

  // Twenty versions at five sizes. The higher version is the faster.
  static std::vector<Case> sweep() {
    std::vector<Case> cases;
    for (const std::int64_t n : {0, 10, 100, 1000, 10000}) {
      for (std::int64_t version = 0; version < 20; ++version) {
        cases.push_back(
            of_version(version, timed(n, 2e3 * static_cast<double>((n + 1) * (20 - version)))));
      }
    }
    return cases;
  }
};

TEST_F(Winners, TheReportOpensWithEachWinnerItsMarginAndItsTies) {
  const std::vector<Case> cases{of_version(0, timed(1, 4e6)), of_version(1, timed(1, 2e6)),
                                of_version(2, timed(1, 1e6)), of_version(0, timed(2, 4e6)),
                                of_version(1, timed(2, 2e6)), of_version(2, timed(2, 2.01e6))};
  const std::string text = report(cases, "--best version --baseline version=0");
  EXPECT_THAT(text.substr(0, text.find("status")),
              AllOf(ContainsRegex("1 +2 +1.00 ms +4.00x .* 2.0x slower"),
                    ContainsRegex("2 +1 +2.00 ms +2.00x .* \\+0.5% +1"),
                    HasSubstr("[n=2] tied: version=2")));
  const std::string csv = report(cases, "--best version --format csv");
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 4);
  EXPECT_THAT(csv,
              AllOf(HasSubstr("winner,1,2\n"), HasSubstr("winner,2,1\n"), HasSubstr("tie,2,2\n")));
  EXPECT_THAT(report(cases, "--best versio"), HasSubstr("did you mean 'version'"));
}

TEST_F(Winners, OnlyACaseThatIsKnownToBeRightWins) {
  std::vector<Case> cases;
  cases.reserve(5);
  for (std::int64_t version = 0; version < 4; ++version)
    cases.push_back(of_version(version, timed(100, 1e6 * static_cast<double>(version + 1))));
  cases[0].verified = false;
  cases[1].diagnoses.push_back({kImpossibleThroughput, "", ""});
  Case& checked = cases.emplace_back(of_version(2, ended(1, Status::findings)));
  checked.mode = Mode::racecheck;
  checked.mode_params = {"n"};
  cases.push_back(of_version(4, ended(100, Status::wrong_result)));
  cases.push_back(of_version(4, ended(200, Status::wrong_result)));
  EXPECT_THAT(report(cases, "--best version"),
              AllOf(ContainsRegex("100 +3 +4.00 ms"), ContainsRegex("200 +none"),
                    HasSubstr("version=0 reads faster, but it is not verified")));
}

TEST_F(Winners, TheJobsChoiceStandsUnlessFreshRunsOverturnIt) {
  std::vector<Case> cases{of_version(0, timed(1, 1.000e6)), of_version(1, timed(1, 1.002e6)),
                          of_version(2, timed(1, 1.001e6))};
  for (int i = 0; i < 3; ++i) {
    cases[i].best = {"version"};
    cases[i].finalist = i;
  }
  EXPECT_THAT(report(cases, "--best version --format csv"), HasSubstr("winner,1,1\n"));
  cases[1].timing = timed(1, 1.1e6).timing;
  EXPECT_THAT(report(cases, "--best version --format csv"), HasSubstr("winner,1,2\n"));
}

TEST_F(Winners, ThePageOpensWithFindingsAndDropsNoPoint) {
  std::vector<Case> cases = sweep();
  cases.push_back(of_version(20, ended(10, Status::crashed)));
  const auto points_in = [](const std::string& page) {
    pugi::xml_document document;
    document.load_string(page.substr(page.find("<html"), page.find("<script") - page.find("<html"))
                             .append("</body></html>")
                             .c_str());
    return document.select_nodes("//svg/g/circle").size();
  };
  const std::string page = report(cases, "--best version --baseline version=0 --format html");
  EXPECT_EQ(points_in(page), 100);
  EXPECT_THAT(page, AllOf(HasSubstr("against n<"), HasSubstr("version=0 (baseline)")));
  EXPECT_LT(page.find("the cause"), page.find("Best version"));
  EXPECT_LT(page.find("Best version"), page.find("<svg"));

  // A version is no size, though it is the only number that varies.
  const std::string one_size = report({cases.begin() + 20, cases.begin() + 40}, "--format html");
  EXPECT_EQ(points_in(one_size), 20);
  EXPECT_THAT(one_size, HasSubstr("p: throughput<"));
}

TEST_F(Winners, TablesSortByValueAndFilterInChromium) {
  if (shell("command -v chromium").status != 0) GTEST_SKIP() << "no Chromium";
  write("page.html", report(sweep(), "--format html") + R"(<script>
    const [table, input] = [document.querySelector('table'), document.querySelector('input')];
    const time = [...table.rows[0].cells].find(cell => cell.textContent == 'time');
    time.click(); time.click();
    input.value = 'version=1'; input.oninput();
    document.title = [...table.rows].filter(row => !row.hidden).map(row => row.cells[time.cellIndex].textContent);
  </script>)");
  EXPECT_THAT(shell("timeout 60 chromium --headless --no-sandbox --disable-background-networking "
                    "--user-data-dir=profile --dump-dom page.html")
                  .out,
              HasSubstr("<title>time,380 ms,38.0 ms,3.84 ms,418 µs,38.0 µs</title>"));
}

}  // namespace
}  // namespace harness::test
