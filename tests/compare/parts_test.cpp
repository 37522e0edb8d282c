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
  std::int64_t calls = 10;
  std::int64_t blocks = 1;
  double copy_ns = 0;  // varies by a fifth
};

Case command(const Made& made, std::mt19937& random, int runs = 6) {
  Case result = timed(1, 1);
  result.scope.emplace();
  Runs busy(runs, Run{0});
  for (const auto& [name, ns] : made.kernels) {
    Kernel& kernel = result.kernels.emplace_back();
    kernel.name = name;
    kernel.calls = made.calls;
    kernel.run_calls.assign(runs, static_cast<double>(made.calls));
    kernel.grid = {made.blocks, 1, 1};
    kernel.block = {32, 1, 1};
    for (Run& run : busy) {
      run[0] += kernel.run_ns.emplace_back(
          std::round(std::normal_distribution(ns, ns * made.noise)(random)));
    }
  }
  if (made.copy_ns > 0) {
    Activity& copy = result.profile.emplace().copies.emplace_back("host to device", 1);
    for (int i = 0; i < runs; ++i)
      busy[i][0] += copy.run_ns.emplace_back(made.copy_ns * (0.8 + 0.2 * (i % 3)));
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

TEST(Parts, ASlowerKernelIsNamedButTheTotalDecides) {
  Made slower = many_kernels();
  slower.kernels["k7"] *= 1.02;
  const Compared found = compare(many_kernels(), slower);
  EXPECT_EQ(found.outcome(), "same 0");
  EXPECT_EQ(found.made.cases[0].parts.at(0).name, "k7");
  EXPECT_THAT(found.said, HasSubstr("kernel k7 is slower"));
  EXPECT_EQ(compare(slower, many_kernels()).outcome(), "same 0");
}

TEST(Parts, AKernelWithUnderOnePercentIsNamedButFailsNothing) {
  Made slower = many_kernels();
  slower.kernels["tiny"] *= 2;
  const Compared found = compare(many_kernels(), slower);
  EXPECT_EQ(found.outcome(), "same 0");
  EXPECT_EQ(found.made.cases[0].parts.at(0).verdict, Verdict::slower);
}

TEST(Parts, KernelsThatCameOrWentAreListed) {
  const Compared found =
      compare({{{"kept", 9e6}, {"old", 1e6}}}, {{{"kept", 9e6}, {"fresh", 1e6}}});
  std::map<std::string, Verdict> verdicts;
  for (const PartDiff& each : found.made.cases[0].parts) verdicts[each.name] = each.verdict;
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

TEST(Parts, TimeThatMovesToAWaitingKernelIsNoChange) {
  EXPECT_EQ(compare({{{"work", 4e7}, {"wait", 2e7}}}, {{{"work", 2e7}, {"wait", 4e7}}}).outcome(),
            "same 0");
  EXPECT_EQ(compare({{{"work", 4e7}, {"wait", 2e7}}}, {{{"work", 1e7}, {"wait", 4e7}}}).outcome(),
            "faster 0");
}

TEST(Parts, TheyAddUpToTheChangeThoughARunStraysOrAFileCountsOverlapTwice) {
  std::mt19937 random(4);
  Case before = command({.kernels = {{"a", 3e6}, {"b", 5e6}}, .copy_ns = 1e5}, random);
  Case after = command({.kernels = {{"a", 7e6}, {"c", 2e6}}, .copy_ns = 3e5}, random);
  after.kernels[0].run_ns[2] += 9e7;
  after.timing->runs[Timer::cupti][2][0] += 9e7;
  for (const std::size_t rows : {4, 5}) {
    const Compared found(before, after);
    const CaseDiff& pair = found.made.cases[0];
    double change_ns = 0;
    for (const PartDiff& part : pair.parts) change_ns += part.new_ns - part.old_ns;
    EXPECT_NEAR(change_ns, pair.ratio->new_ns - pair.ratio->old_ns, 1);
    EXPECT_EQ(pair.parts.size(), rows);
    for (double& ns : before.kernels[0].run_ns) ns *= 2;
  }
}

TEST(Parts, ALoopThatRunsForAFixedTimeIsJudgedForEachCall) {
  const Made quick{.kernels = {{"k", 1e8}}, .calls = 100};
  const Made slow{.kernels = {{"k", 0.985e8}}, .calls = 50};
  const Compared found = compare(quick, slow);
  EXPECT_EQ(found.outcome(), "slower 1");
  EXPECT_THAT(found.said, HasSubstr("kernel k is slower for each call: 100 calls of"));
  EXPECT_EQ(compare(slow, quick).outcome(), "faster 0");
}

TEST(Parts, FewerLargerCallsAreJudgedByTheirTotal) {
  const Made small{.kernels = {{"k", 1e8}}, .calls = 100};
  EXPECT_EQ(compare(small, {.kernels = {{"k", 0.8e8}}, .calls = 10}).outcome(), "faster 0");
  EXPECT_EQ(compare(small, {.kernels = {{"k", 1e8}}, .calls = 10, .blocks = 10}).outcome(),
            "same 0");
  EXPECT_EQ(compare(small, {.kernels = {{"k", 1.1e8}}, .calls = 200}).outcome(), "slower 1");
  EXPECT_EQ(compare(small, {.kernels = {{"k", 1.04e8}}, .calls = 104}).outcome(), "slower 1");
}

TEST(Parts, ANoisyCopyHidesNoKernel) {
  const Made slow{.kernels = {{"k", 4e6}}, .copy_ns = 3e7};
  const Made quick{.kernels = {{"k", 1e6}}, .copy_ns = 3e7};
  const Compared found = compare(slow, quick);
  EXPECT_EQ(found.outcome(), "faster 0");
  EXPECT_THAT(found.made.cases[0].evidence.at(0), HasSubstr("kernel k is faster"));
  EXPECT_EQ(found.made.cases[0].parts.at(1).kind, PartDiff::Kind::copy);
  EXPECT_EQ(compare(quick, slow).outcome(), "slower 1");
  EXPECT_EQ(compare(slow, slow).outcome(), "inconclusive 0");
}

TEST(Parts, AFirstRunThatFillsTheJitCacheHidesNoLoss) {
  std::mt19937 random(5);
  Case cached = command({{{"k", 1e4}}, 3e8}, random, 4);
  cached.timing->runs[Timer::wall][0][0] = 9e8;
  cached.startup = Startup{.jit_ns = 6e8, .jit_warm_ns = 2e6};
  Case uncached = command({{{"k", 1e4}}, 9e8}, random, 4);
  uncached.startup = Startup{.jit_ns = 6e8, .jit_warm_ns = 6e8};
  const Compared found(cached, uncached);
  EXPECT_EQ(found.outcome(), "slower 1");
  EXPECT_THAT(found.said, HasSubstr("598 ms went to JIT"));
}

TEST(Parts, ANarrowedScopeIgnoresTheHostAndMatchesOnlyItself) {
  std::mt19937 random(6);
  Case before = command({{{"k", 1e6}}, 1e9}, random);
  Case after = command({{{"k", 1e6}}, 3e9}, random);
  after.scope->range = "step";
  EXPECT_EQ(Compared(before, after).made.cases[0].verdict, Verdict::not_comparable);
  before.scope = after.scope;
  EXPECT_EQ(Compared(before, after).outcome(), "same 0");
}

TEST(Parts, OfTwoKernelsWithOneNameTheChangedOneIsNamed) {
  std::mt19937 random(7);
  const auto side = [&](const char* code, double ns) {
    Case made = command({{{code, ns}, {"steady", 2e6}}}, random);
    for (Kernel& kernel : made.kernels) kernel.code_hash = std::exchange(kernel.name, "act");
    return made;
  };
  EXPECT_THAT(
      Compared(side("old", 1e6), side("young", 3e6)).said,
      testing::AllOf(HasSubstr("went to kernel act [young]: 1.00 ms -> 3.00 ms; its code changed"),
                     Not(HasSubstr("identical"))));
}

TEST(Parts, NoisyRerunsAreSeldomCalledChanges) {
  Made noisy = many_kernels();
  noisy.noise = 0.03;
  std::mt19937 random(2);
  std::ptrdiff_t changes = 0;
  for (int i = 0; i < 100; ++i) {
    const Case before = command(noisy, random, 4);
    const Compared found(before, command(noisy, random, 4));
    changes += std::ranges::count_if(found.made.cases[0].parts, [](const PartDiff& each) {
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
  EXPECT_EQ(Compared(cut, cut).made.cases[0].parts.at(0).verdict, Verdict::not_comparable);
}

}  // namespace
}  // namespace harness::test
