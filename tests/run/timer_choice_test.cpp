#include "protocol/timer_choice.hpp"

#include <gtest/gtest.h>

#include "protocol/policy.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

// The shown timer, and then each stored one. A time of 0 is a timer that was not taken.
std::string choice(double cupti_ns, double events_ns, double wall_ns, bool blocks,
                   double tracing_ns) {
  std::map<Timer, Runs> runs{
      {Timer::cupti, {{cupti_ns}}}, {Timer::events, {{events_ns}}}, {Timer::wall, {{wall_ns}}}};
  std::erase_if(runs, [](const auto& entry) { return entry.second[0][0] == 0; });
  std::string text(
      name_of(choose_timer(runs, {.wall_only = blocks, .allowance_ns = 20e3}, tracing_ns)));
  text += ':';
  for (const auto& entry : runs) (text += ' ') += name_of(entry.first);
  return text;
}

TEST(TimerChoice, TracingIsShownOnlyWhereItNeitherAddsNorMisses) {
  const double many_blocks =
      tracing_cost_ns(1, {{.name = "add", .calls = 1, .grid = {1 << 18, 1, 1}}});
  EXPECT_EQ(choice(890, 3940, 9000, false, tracing_cost_ns(1, {})), "cupti: cupti events wall");
  EXPECT_EQ(choice(291'000, 287'200, 295'000, false, many_blocks), "events: cupti events wall");
  EXPECT_EQ(choice(55'200, 55'400, 70'000, false, tracing_cost_ns(15, {})),
            "events: cupti events wall");
  EXPECT_EQ(choice(40.9e6, 40.7e6, 40.8e6, false, tracing_cost_ns(10, {})),
            "cupti: cupti events wall");  // noise
  EXPECT_EQ(choice(10'000, 500'000, 510'000, false, 0),
            "events: events wall");  // a host function in the stream
}

TEST(TimerChoice, TheWallClockIsShownOnceTheHostPassesItsAllowance) {
  EXPECT_EQ(choice(10'000, 13'000, 30'000, false, 0), "cupti: cupti events wall");
  EXPECT_EQ(choice(10'000, 13'000, 30'001, false, 0), "wall: cupti events wall");
}

TEST(TimerChoice, BlockingAndStrayWorkUseTimersThatCoverThem) {
  EXPECT_EQ(choice(0, 170'000, 173'000, true, 0), "wall: events wall");
  EXPECT_EQ(choice(100'000, 0, 112'000, false, 0), "cupti: cupti wall");
  EXPECT_EQ(choice(0, 0, 112'000, false, 0), "wall: wall");
  EXPECT_EQ(choice(0, 3940, 9000, false, 0), "events: events wall");
}

TEST(Samples, SteadyCasesAndTimersThatAreNotShownGetFewer) {
  const auto per_run = [](double ns, double scatter_ns) {
    harness::Run first(36);
    for (std::size_t i = 0; i < first.size(); ++i) first[i] = i % 2 == 0 ? ns : ns + 2 * scatter_ns;
    Timing timing;
    timing.timer = Timer::cupti;
    timing.runs = {{Timer::cupti, {first}}, {Timer::events, {first}}};
    const Plan plan{
        .launch_ns = ns, .shown = Timer::cupti, .samples_wanted = samples_wanted(timing)};
    std::pair<int, int> counts;
    for (Place place{0, setups_per_run(plan)}; place.index < place.count; ++place.index) {
      counts.first += samples_in(plan, Timer::cupti, place);
      counts.second += samples_in(plan, Timer::events, place);
    }
    return counts;
  };
  EXPECT_EQ(per_run(150'000, 1500), std::pair(12, 1));
  EXPECT_EQ(per_run(150'000, 320), std::pair(8, 1));
  EXPECT_EQ(per_run(150'000, 0), std::pair(4, 1));
  EXPECT_EQ(per_run(864, 0), std::pair(12, 1));  // equal ticks hide the scatter
}

TEST(WallSamples, ASlowCallAfterAPauseDoesNotDecideARun) {
  const Plan plan{.launch_ns = 200e3, .allowance_ns = 30e3};
  std::vector wall{430e3};
  const std::vector following{262e3, 245e3, 241e3, 243e3, 240e3, 244e3, 242e3};
  const int more = further_wall_samples(plan, 1, 210e3);
  ASSERT_LE(more, std::ssize(following));
  wall.insert(wall.end(), following.begin(), following.begin() + more);
  EXPECT_NEAR(time_of({wall}), 243e3, 5e3);
}

TEST(WallSamples, NoneAreAddedWhereOneSlowCallCannotMatter) {
  EXPECT_EQ(further_wall_samples({.launch_ns = 200e3, .allowance_ns = 30e3}, 1, 22e3), 0);
  EXPECT_EQ(further_wall_samples({.launch_ns = 200e3, .allowance_ns = 30e3}, 10, 210e3), 0);
  EXPECT_EQ(further_wall_samples({.launch_ns = 50e6, .allowance_ns = 530e3}, 1, 49e6), 0);
}

}  // namespace
}  // namespace harness
