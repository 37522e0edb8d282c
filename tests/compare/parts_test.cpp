// Verdicts on a command's kernels and wall time.
#include "compare/parts.hpp"

#include <random>

#include "compare/compared.hpp"
#include "support/program.hpp"

namespace harness::test {
namespace {

struct Made {
  std::map<std::string, double> kernels;
  double wall_ns = 1e9;
  double noise = 0.001;
  double wall_noise = 0.005;
};

Case command(const Made& made, std::mt19937& random, int runs = 6) {
  Case result = timed(1, 1);
  result.scope.emplace();
  Runs busy(runs, Run{0});
  for (const auto& [name, ns] : made.kernels) {
    Kernel& kernel = result.kernels.emplace_back();
    kernel.name = name;
    kernel.calls = 10;
    for (Run& run : busy) {
      run[0] += kernel.run_ns.emplace_back(
          std::round(std::normal_distribution(ns, ns * made.noise)(random)));
    }
  }
  result.timing->runs = {{Timer::cupti, busy}};
  for (int i = 0; i < runs; ++i) {
    result.timing->runs[Timer::wall].push_back(
        {std::normal_distribution(made.wall_ns, made.wall_ns * made.wall_noise)(random)});
  }
  return result;
}

Made many_kernels() {
  Made made;
  for (int i = 0; i < 25; ++i) made.kernels["k" + std::to_string(i)] = 4e6;
  made.kernels["tiny"] = 1e5;
  return made;
}

Compared compare(const Made& was, const Made& is) {
  std::mt19937 random(1);
  const Case before = command(was, random);
  return {before, command(is, random)};
}

TEST(Parts, ASlowerKernelFailsThoughTheTotalIsTheSame) {
  Made slower = many_kernels();
  slower.kernels["k7"] *= 1.02;
  const Compared found = compare(many_kernels(), slower);
  EXPECT_EQ(found.outcome(), "slower 1");
  EXPECT_EQ(found.made.cases[0].kernels.at(0).name, "k7");
  EXPECT_THAT(found.said, HasSubstr("kernel k7 is slower"));
  EXPECT_EQ(compare(slower, many_kernels()).outcome(), "same 0");
}

TEST(Parts, AKernelWithUnderOnePercentIsNamedButFailsNothing) {
  Made slower = many_kernels();
  slower.kernels["tiny"] *= 2;
  const Compared found = compare(many_kernels(), slower);
  EXPECT_EQ(found.outcome(), "same 0");
  EXPECT_EQ(found.made.cases[0].kernels.at(0).verdict, Verdict::slower);
}

TEST(Parts, KernelsThatCameOrWentAreListed) {
  const Compared found =
      compare({{{"kept", 9e6}, {"old", 1e6}}}, {{{"kept", 9e6}, {"fresh", 1e6}}});
  std::map<std::string, Verdict> verdicts;
  for (const PartDiff& each : found.made.cases[0].kernels) verdicts[each.name] = each.verdict;
  EXPECT_EQ(verdicts,
            (decltype(verdicts){
                {"fresh", Verdict::added}, {"kept", Verdict::same}, {"old", Verdict::missing}}));
}

TEST(Parts, ARegressionOnTheHostIsNotTheSame) {
  Made slower = many_kernels();
  slower.wall_ns *= 1.3;
  EXPECT_EQ(compare(many_kernels(), slower).outcome(), "slower 1");
  slower.wall_noise = 0.2;
  EXPECT_NE(compare(many_kernels(), slower).made.cases[0].verdict, Verdict::same);
}

TEST(Parts, NoisyRerunsAreSeldomCalledChanges) {
  Made noisy = many_kernels();
  noisy.noise = 0.03;
  std::mt19937 random(2);
  std::ptrdiff_t changes = 0;
  for (int i = 0; i < 100; ++i) {
    const Case before = command(noisy, random, 4);
    const Compared found(before, command(noisy, random, 4));
    changes += std::ranges::count_if(found.made.cases[0].kernels, [](const PartDiff& each) {
      return each.verdict == Verdict::slower || each.verdict == Verdict::faster;
    });
  }
  EXPECT_LT(changes, 26);  // 1%
}

TEST(Parts, AnUndecidedKernelAsksForMoreRuns) {
  Made unsure = many_kernels();
  EXPECT_FALSE(more_runs_may_decide_a_part(compare(unsure, unsure).made.cases[0], 64));
  unsure.noise = 0.01;
  EXPECT_TRUE(more_runs_may_decide_a_part(compare(unsure, unsure).made.cases[0], 64));
}

TEST(Parts, AKernelWithoutEachRunsTimeIsNotJudged) {
  std::mt19937 random(3);
  Case cut = command({{{"k", 1e6}}}, random);
  cut.kernels[0].run_ns.pop_back();
  EXPECT_EQ(Compared(cut, cut).made.cases[0].kernels.at(0).verdict, Verdict::not_comparable);
}

}  // namespace
}  // namespace harness::test
