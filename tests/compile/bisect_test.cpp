// harness bisect, on real repositories. A workload's time is how long it sleeps.
#include <nlohmann/json.hpp>

#include "compile/project.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;

class Bisect : public Project {
 protected:
  // `step NAME MS` commits a script that sleeps so long, and tags it. Returns what the search of
  // the history found, with the tags in place of the hashes.
  nlohmann::json found_in(const std::string& history) const {
    write("my project/c.json", R"({"command": ["sh", "wait.sh"], "expect": "done"})");
    const Ran ran = in_project(R"sh(git init -q -b main
        step() { printf 'sleep %se-3 && echo done\n' $2 >wait.sh; echo >"$1.txt"; commit $1; git tag $1; }
        )sh" + history + R"sh(
        "$build/bin/harness" bisect c.json good --device cpu --budget 1 --threshold 20% --format json |
          sed "$(git tag --format='s/%(objectname)/%(refname:short)/;')")sh");
    EXPECT_EQ(ran.status, 0) << ran.err;
    return nlohmann::json::parse(ran.out);
  }
};

TEST_F(Bisect, APluginsSlowCommitIsNamedAndTheCheckoutStaysAsItIs) {
  const Ran ran = in_project(R"sh(git init -q
      step() { printf '#include <unistd.h>\n#define WORK usleep(%s)\n#define ANSWER 1\n' "$2" >answer.h; echo $1 >notes; commit "$1"; }
      step good 500; step unfinished 'no such'; step notes 500; step 'the culprit' 8000; step later 8000
      echo 'not C++' >answer.h
      state() { find . -type f -printf '%p %s %T@\n' | sort; }
      state >../before
      "$build/bin/harness" bisect k.cpp HEAD~4 --device cpu --budget 1 --threshold 50% -o ../out
      state | diff ../before -
      ! quick bisect k.cpp HEAD HEAD~1 && ! quick bisect k.cpp HEAD~3)sh");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_THAT(ran.out,
              AllOf(testing::ContainsRegex("^First slower commit: [0-9a-f]{10} the culprit\n"),
                    HasSubstr("x slower"), HasSubstr("on the CPU")));
  EXPECT_NE(result("../out/before.json").revision.value().commit,
            result("../out/after.json").revision.value().commit);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("HEAD is not an ancestor of HEAD~1"),
                             HasSubstr("k.cpp does not compile in git:")));
}

TEST_F(Bisect, ASkippedCommitStaysACandidate) {
  const nlohmann::json found =
      found_in("step good 1; step a 1; step failing x; step b 120; step c 120");
  EXPECT_EQ(found["first_bad"], nullptr);
  EXPECT_THAT(found["candidates"], ElementsAre("failing", "b"));
  EXPECT_THAT(found["skipped"], ElementsAre("failing"));
  EXPECT_EQ(found["diff"]["cases"][0]["verdict"], "slower");
}

TEST_F(Bisect, ALossInTwoCommitsIsBlamedOnNeither) {
  const nlohmann::json found = found_in("step good 20; step a 60; step b 180");
  EXPECT_EQ(found["cause"], "spread");
  EXPECT_THAT(found["candidates"], ElementsAre("a", "b"));
}

TEST_F(Bisect, TheSearchGoesOnInAMergedBranch) {
  const nlohmann::json found =
      found_in(R"(step good 1; git checkout -qb topic; step a 1; step b 120; step c 120
      git checkout -q main; step d 1; git -c user.name=a -c user.email=a@example.com merge -q topic -m m; git tag m)");
  EXPECT_EQ(found["first_bad"], "b");
  EXPECT_EQ(found["merged_by"], "m");
}

TEST_F(Bisect, EndsThatAreTooNoisyToJudgeAreNoAnswer) {
  write("my project/c.json", R"({"command": ["sh", "wait.sh"], "expect": "done"})");
  const Ran ran = in_project(R"sh(git init -q; echo 'sleep 0.1; echo done' >wait.sh; commit good
      echo 'echo >>~/runs; sleep $(($(wc -l <~/runs) % 2 * 600 + 100))e-3; echo done' >wait.sh; commit uneven
      quick bisect c.json HEAD~1)sh");
  EXPECT_EQ(ran.status, 2) << ran.out;
  EXPECT_THAT(ran.err, HasSubstr("too noisy to search"));
}

TEST_F(Bisect, AHistoryThatEndsNoSlowerNamesNothing) {
  const nlohmann::json found = found_in("step good 60; step a 120; step b 1");
  EXPECT_EQ(found["cause"], "none");
  EXPECT_EQ(found["first_bad"], nullptr);
  EXPECT_EQ(found["timed"], 2);
}

}  // namespace
}  // namespace harness::test
