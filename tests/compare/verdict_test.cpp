// How a diff opens, through the real program.
#include "result/files/result_file.hpp"
#include "support/program.hpp"
#include "support/results.hpp"

namespace harness::test {
namespace {

using testing::AllOf;
using testing::StartsWith;

class Opening : public Program {
 protected:
  // The new side is 6.2 times faster, and its output has other bits.
  Opening() {
    const auto side = [&](const char* name, double ns, const char* commit) {
      Result result = result_of({timed(1, ns)});
      result.cases[0].output_digest = commit;
      result.revision = Revision{commit, true};
      result.environment.devices.at(0).name = "Card 9";
      write(name, result_json(result));
    };
    side("old.json", 6.2e6, "aaaa");
    side("new.json", 1e6, "bbbb");
  }
};

TEST_F(Opening, AFailureSaysWhyWhereAndHowToWaiveIt) {
  const Ran ran = shell("harness diff old.json new.json --format markdown");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, StartsWith("### Fail: 1 output_changed\n\n- Old: commit aaaa, on Card 9\n\n"
                                  "- New: commit bbbb, on Card 9\n\n"
                                  "- If that is intended, waive it with --allow output_changed\n"));
  EXPECT_THAT(ran.out, HasSubstr("6.2x faster"));
  for (const char* format : {"html", "json"}) {
    EXPECT_THAT(shell(std::string("harness diff new.json old.json --format ") + format).out,
                AllOf(HasSubstr("1 output_changed, 1 slower"), HasSubstr("bbbb")));
  }
}

TEST_F(Opening, TheWaiverThatItNamesPassesAndIsShown) {
  const Ran ran = shell("harness diff new.json old.json --allow output_changed,slower");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, StartsWith("Pass: 1 output_changed, 1 slower waived\n"));
  EXPECT_THAT(shell("harness diff old.json old.json").out, StartsWith("Pass: nothing got worse\n"));
}

}  // namespace
}  // namespace harness::test
