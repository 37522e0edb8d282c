// `harness history` on made-up nights.
#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <iterator>
#include <sstream>

#include "base/json.hpp"
#include "base/units.hpp"
#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class History : public Program {
 protected:
  // The files' names run against their dates. Each case's time wobbles by 0.1%.
  Json nights(int count, const std::function<Result(int)>& make) const {
    create_directory(dir_ / "nights");
    for (int night = 0; night < count; ++night) {
      Result result = make(night);
      result.started = fmt::format("2026-01-{:02}T03:00:00Z", night + 1);
      write(fmt::format("nights/{}.json", 99 - night), result_json(result));
    }
    return Json::parse(shell("harness history nights --format json").out).at("cases");
  }

  static Case at(int night, int n, double ns) {
    return timed(n, ns * (1 + 0.001 * std::sin(night * 2.4 + n)));
  }

  // "step@12"
  static std::vector<std::string> list(const Json& changes) {
    std::vector<std::string> all;
    for (const Json& each : changes)
      all.push_back(
          fmt::format("{}@{}", each.at("kind").get<std::string>(), each.at("at").get<int>()));
    return all;
  }
};

TEST_F(History, CasesThatStepTogetherAreOneEntryWithWhatElseChanged) {
  const Json cases = nights(30, [](int night) {
    const bool late = night >= 12;
    Result result = result_of({at(night, 1, late ? 1.05e6 : 1e6), at(night, 2, late ? 2.04e6 : 2e6),
                               at(night, 3, night == 20 ? 9e6 : 3e6)});
    result.cases[0].kernels = {{.name = "scale()", .registers = late ? 74 : 56}};
    result.environment.driver.version = late ? "590" : "580";
    result.label = fmt::format("n{}", night);
    result.revision = {"0123456789abcdef", true};
    return result;
  });
  EXPECT_THAT(list(cases[0]["changes"]), ElementsAre("step@12"));
  EXPECT_NEAR(cases[0]["changes"][0]["ratio"].get<double>(), 1.05, 0.002);
  EXPECT_THAT(list(cases[2]["changes"]), IsEmpty());
  const std::string text = shell("harness history nights").out;
  for (const char* part : {"2026-01-13 n12 0123456789: 2 cases slower", "driver: 580 -> 590",
                           "registers 56 -> 74", "▁▁▁▁▁▁▁▁▁"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  const std::string page = shell("harness history nights --format html").out;
  EXPECT_THAT(page, testing::ContainsRegex("<text[^>]*>slower .5.0%"));
  EXPECT_THAT(shell("harness history nights --threshold 10%").out, HasSubstr("Nothing changed"));
}

TEST_F(History, ACreepAndSmallStepsAddUpToDrift) {
  const Json cases = nights(30, [](int night) {
    return result_of({at(night, 1, 1e6 * std::pow(1.004, night)),
                      at(night, 2, 1e6 * std::pow(1.007, std::floor(night / 8.0)))});
  });
  for (const auto& [index, ratio] : {std::pair{0, 1.123}, {1, 1.021}}) {
    ASSERT_EQ(cases[index]["changes"].size(), 1);
    EXPECT_EQ(cases[index]["changes"][0]["kind"], "drift");
    EXPECT_NEAR(cases[index]["changes"][0]["ratio"].get<double>(), ratio, 0.006);
  }
}

TEST_F(History, ANewCardIsNoRegressionButAStepAmongAlternatingCardsIs) {
  const Json cases = nights(30, [](int night) {
    const int card = night >= 22 ? 2 : night % 2;
    const double ns = 1e6 * (1 + 0.04 * card);
    Result result = result_of({at(night, 1, ns), at(night, 2, ns * (night >= 11 ? 1.02 : 1))});
    result.environment.devices[0].uuid = std::to_string(card);
    return result;
  });
  EXPECT_THAT(list(cases[0]["changes"]), IsEmpty());
  EXPECT_THAT(list(cases[0]["events"]), ElementsAre("card@22"));
  EXPECT_THAT(list(cases[1]["changes"]), ElementsAre("step@11"));
}

TEST_F(History, CardsOfOneModelShareALevelAndAnotherModelHasItsOwn) {
  const Json cases = nights(30, [](int night) {
    const bool other = night % 5 == 3;
    const double ns = 1e6 * (other ? 2 : 1) * (1 + 0.005 * std::sin(night * night));
    Result result = result_of({at(night, 1, ns), at(night, 2, ns * (night >= 16 ? 1.03 : 1))});
    result.environment.devices[0].uuid = std::to_string(night);
    if (other) result.environment.devices[0].name = "Older";
    return result;
  });
  EXPECT_THAT(list(cases[0]["changes"]), IsEmpty());
  EXPECT_THAT(list(cases[0]["events"]), ElementsAre("card@3"));
  EXPECT_THAT(list(cases[1]["changes"]), ElementsAre("step@16"));
  EXPECT_THAT(shell("harness history nights").out, Not(HasSubstr("UUID: 15")));
}

TEST_F(History, ALargeStepOnTheDayOfANewCardIsAStep) {
  const Json cases = nights(12, [](int night) {
    Result result = result_of({at(night, 1, night < 6 ? 1e6 : 1.5e6)});
    result.environment.devices[0].uuid = night < 6 ? "a" : "b";
    return result;
  });
  EXPECT_THAT(list(cases[0]["changes"]), ElementsAre("step@6"));
  EXPECT_EQ(cases[0]["changes"][0]["evidence"], Json::array({"GPU UUID: a -> b"}));
}

TEST_F(History, TheReportOpensWithWhatLastedAndNamesTwoLevelsAndTheNewest) {
  const Json cases = nights(30, [](int night) {
    return result_of({at(night, 1, night >= 5 && night < 12 ? 2e6 : 1e6),
                      at(night, 2, night >= 20 ? 1.9e6 : 1e6),
                      at(night, 3, night == 29 ? 5e6 : 1e6),
                      at(night, 4, std::sin(night * night) > 0 ? 13e3 : 26e3)});
  });
  EXPECT_THAT(list(cases[2]["events"]), ElementsAre("newest@29"));
  EXPECT_THAT(list(cases[3]["changes"]), IsEmpty());
  EXPECT_THAT(
      shell("harness history nights").out,
      testing::ContainsRegex("matter\n  2026-01-30: 1 case far slower in the newest result\n"
                             "[^\n]*\n  2026-01-21: 1 case slower\n.*13.0 µs  26.0 µs"));
}

TEST_F(History, ACaseIsFollowedThroughANewParameterAtItsDefault) {
  const Json cases = nights(9, [](int night) {
    Result result = result_of({at(night, 1, night < 4 ? 1e6 : 1.3e6)});
    if (night < 4) return result;
    result.cases.push_back(at(night, 1, 5e6));
    result.cases[1].params["unroll"] = std::int64_t{4};
    result.environment.plugins[0].defaults["unroll"] = result.cases[0].params["unroll"] =
        std::int64_t{1};
    return result;
  });
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[0]["params"]["unroll"], 1);
  EXPECT_THAT(list(cases[0]["changes"]), ElementsAre("step@4"));
  EXPECT_THAT(list(cases[1]["events"]), ElementsAre("added@4"));
}

TEST_F(History, AnotherToolsProgramMayBeRenamedButTwoStayApart) {
  for (int night = 1; night <= 8; ++night) {
    for (const auto& [program, ns] :
         {std::pair{night < 5 ? "old" : "new", night < 5 ? 100 : 200}, {"other", 7}}) {
      write(fmt::format("n/{}{}.json", night, program),
            fmt::format(R"({{"context": {{"date": "2026-01-0{} 00:00:00", "executable": "{}"}},
                "benchmarks": [{{"name": "{}", "real_time": {}}}, {{"name": "both", "real_time": {}}}]}})",
                        night, program, ns == 7 ? "fill" : "copy", ns, ns == 7 ? 7 : 50));
    }
  }
  const Json cases = Json::parse(shell("harness history n --format json").out).at("cases");
  std::vector<std::string> found;
  for (const Json& each : cases) {
    found.push_back(each["plugin"]);
    for (const char* key : {"changes", "events"})
      for (const std::string& change : list(each[key])) found.back() += " " + change;
  }
  EXPECT_THAT(found, ElementsAre("copy step@8", "new:both", "fill", "other:both"));
}

TEST_F(History, HostOverheadIsAStepOnTheWallClock) {
  const Json cases = nights(20, [](int night) {
    Case each = at(night, 1, 1e4);
    each.timing->runs[Timer::wall] = {{night < 16 ? 2e4 : 9e4}};
    if (night >= 16) each.timing->timer = Timer::wall;
    return result_of({each});
  });
  EXPECT_THAT(list(cases[0]["changes"]), ElementsAre("step@16"));
}

TEST_F(History, PeakMemoryHasItsOwnChanges) {
  const Json cases = nights(9, [](int night) {
    Result result = result_of({at(night, 1, 1e6)});
    result.cases[0].peak_device_bytes = night < 2 ? 0 : night < 6 ? 1 << 20 : 3 << 20;
    return result;
  });
  EXPECT_THAT(list(cases[0]["events"]), ElementsAre("memory@6"));
  EXPECT_EQ(cases[0]["peak_device_bytes"], 3 << 20);
  EXPECT_THAT(shell("harness history nights").out, HasSubstr("peak memory: 1.00 MiB -> 3.00 MiB"));
}

TEST_F(History, CommitOrderWinsOverRunOrder) {
  // The commits share one date, as after a rebase.
  std::istringstream lines(shell(R"(git init -q .; for i in $(seq 12); do
      GIT_COMMITTER_DATE=2025-01-01T00:00:00Z git -c user.name=t -c user.email=t@localhost \
        commit -q --allow-empty -m $i; done; git rev-list --reverse HEAD)")
                               .out);
  const std::vector<std::string> commits(std::istream_iterator<std::string>(lines), {});
  for (const bool recorded : {false, true}) {
    if (recorded) shell("rm -rf .git");
    const Json cases = nights(12, [&](int night) {
      const int commit = (night + 4) % 12;
      Result result = result_of({at(night, 1, commit < 7 ? 1.2e6 : 1e6)});
      result.revision = {commits.at(commit), true, recorded ? utc_text(commit) : ""};
      return result;
    });
    EXPECT_THAT(list(cases[0]["changes"]), ElementsAre("step@7"));
  }
}

TEST_F(History, ADiffAndAReportNameTwoLevelsToo) {
  write("a.json", result_json(result_of({timed(1, 1e6)})));
  write("b.json", result_json(result_of({sampled(1, {{1e6}, {2e6}, {2e6}, {1e6}, {2e6}, {1e6}})})));
  EXPECT_THAT(shell("harness diff a.json b.json").out,
              HasSubstr("new side has two levels: 3 runs took 1.00 ms and 3 took 2.00 ms"));
  EXPECT_THAT(shell("harness report b.json").out, HasSubstr("two levels: 3 runs took 1.00 ms"));
}

TEST_F(History, AClockStepIsNoRegressionAndHidesNone) {
  const Json cases = nights(20, [](int night) {
    const bool late = night >= 10;
    Result result =
        result_of({at(night, 1, late ? 1.03e6 : 1e6), at(night, 2, late ? 1.08e6 : 1e6)});
    for (Case& each : result.cases) each.timing->sm_clock_mhz = {late ? 1922 : 1980};
    return result;
  });
  EXPECT_THAT(list(cases[0]["changes"]), IsEmpty());
  EXPECT_THAT(list(cases[0]["events"]), ElementsAre("clock@10"));
  EXPECT_THAT(list(cases[1]["changes"]), ElementsAre("step@10"));
}

TEST_F(History, CasesComeGoFailAndChangeTheirOutput) {
  const Json cases = nights(12, [](int night) {
    Result result =
        result_of({night == 4 || night == 5 ? ended(1, Status::crashed) : at(night, 1, 1e6)});
    result.cases[0].output_digest = night < 9 ? "a" : "b";
    if (night >= 2 && night < 7) result.cases.push_back(at(night, 2, 1e6));
    return result;
  });
  EXPECT_THAT(list(cases[0]["events"]), ElementsAre("broken@4", "fixed@6", "output_changed@9"));
  EXPECT_THAT(list(cases[1]["events"]), ElementsAre("added@2", "gone@7"));

  write("nights/cut.json", "{");
  const Ran ran = shell("harness history nights");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.out, HasSubstr("12 results of 2 cases"));
  EXPECT_THAT(ran.err, HasSubstr("cut.json is not valid JSON"));
}

TEST_F(History, TwoSuitesMayShareAFolder) {
  const Json cases = nights(10, [](int night) {
    Result result = result_of({at(night, night % 2, 1e6)});
    result.job = std::to_string(night % 2);
    return result;
  });
  ASSERT_EQ(cases.size(), 2);
  for (const Json& each : cases) EXPECT_THAT(list(each["events"]), IsEmpty());
}

TEST_F(History, AResultHasItsLabelAndTheConfigsRevision) {
  const std::string config = R"({"plugin": "faults"})";
  EXPECT_FALSE(run(config).result.revision);
  const std::string commit = shell(
                                 "git init -q . && git add config.json && git -c user.name=t -c "
                                 "user.email=t@localhost commit -qm a && git rev-parse HEAD")
                                 .out;
  const Result result = run(config, "--device cpu --budget 0 --label nightly").result;
  EXPECT_EQ(result.label, "nightly");
  EXPECT_EQ(result.revision.value().commit + "\n", commit);
  EXPECT_TRUE(result.revision->clean);
  EXPECT_LE(result.revision->committed, result.started);
  EXPECT_THAT(result.revision->committed, testing::EndsWith("Z"));
  EXPECT_FALSE(run(config + " ").result.revision.value().clean);
}

}  // namespace
}  // namespace harness::test
