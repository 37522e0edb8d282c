// The command that a failure prints: it runs that one case, and says no more than it must.
#include "support/program.hpp"

namespace harness::test {
namespace {

class Repeats : public Program {
 protected:
  // Of the last case, without the options that follow from how the tests run.
  std::string repeat_of(const std::string& keys, const std::string& options = "") const {
    const Case failed =
        run(R"({"plugin": "faults", )" + keys + "}", "--device cpu --budget 0 " + options)
            .result.cases.back();
    const Ran again = shell(failed.repeat + (failed.repeat.contains(" run ") ? " --dry-run" : ""));
    EXPECT_THAT(
        again.out + again.err,
        testing::AnyOf(testing::EndsWith(to_text(failed) + "\n1 case\n"), HasSubstr(" are wrong")));
    return failed.repeat.substr(0, failed.repeat.find(" --device cpu --plugin-dir "));
  }
};

TEST_F(Repeats, LeaveOutWhatTheConfigAndTheDefaultsGive) {
  EXPECT_EQ(repeat_of(R"("params": {"fault": "wrong", "n": "2^6"}, "env": {"CUDA_X": "1"})"),
            "harness exec config.json");
  EXPECT_EQ(repeat_of(R"("params": {"fault": "overrun"}, "timeout_s": 50, "cache": "warm")"),
            "harness run config.json");
}

TEST_F(Repeats, ChooseFromEachAxisEvenItsDefault) {
  EXPECT_EQ(repeat_of(R"("params": [{"fault": "overrun", "n": 5}, {"fault": "overrun"}],
                         "cache": ["warm", "cold"])"),
            "harness run config.json --set n=1000 --cache cold");
  EXPECT_EQ(repeat_of(R"("workloads": [{"plugin": "twice"}, {"params": {"fault": "wrong"}}])"),
            "harness exec config.json --only faults");
}

TEST_F(Repeats, KeepWhatTheCommandLineChanged) {
  EXPECT_EQ(repeat_of(R"("params": {"n": 5}, "modes": ["memcheck"])",
                      "--set fault=overrun,n=1000 --mode timing --timeout 50"),
            "harness run config.json --set fault=overrun,n=1000 --mode timing --timeout 50");
}

}  // namespace
}  // namespace harness::test
