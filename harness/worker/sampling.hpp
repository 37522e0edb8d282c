// How many set-ups and samples a case gets. The noise lies between runs, so a run is kept short.
#pragma once

#include <algorithm>
#include <chrono>

#include "protocol/messages.hpp"

namespace harness::worker {

// A launch this long gets one set-up and one sample in each run, and no tracing.
inline constexpr double kSlowNs = 250e6;

constexpr bool is_slow(const Plan& plan) { return plan.launch_ns >= kSlowNs; }

constexpr int setups_per_run(const Plan& plan) {
  return is_slow(plan) ? 1 : plan.launch_ns < 200e3 ? 3 : 2;
}

// Where buffers lie moves a short launch's time by about 1%, and a fresh set-up would get the last
// one's pages again. So this much is taken first, and a run covers several places.
constexpr std::size_t spacer_bytes(const Plan& plan, int setup) {
  return plan.launch_ns < 1e6 ? static_cast<std::size_t>(setup) * (22 << 20) : 0;
}

inline int samples_per_setup(const Plan& plan, Timer timer) {
  constexpr double kBudgetNs = 3e6;
  const double fewest = plan.launch_ns < 10e6 ? 3 : 1;
  const auto wanted = plan.samples_wanted.find(timer);
  const bool told = wanted != plan.samples_wanted.end();
  // Only the GPU's own timers are quiet enough between runs to gain from many samples.
  const double most = told && timer != Timer::wall ? 20 : 12;
  const int count =
      static_cast<int>(std::clamp(kBudgetNs / std::max(plan.launch_ns, 1.0), fewest, most));
  return told ? std::clamp((wanted->second - 1) / setups_per_run(plan) + 1, 1, count) : count;
}

// Whether later runs may time a process's first launch, and so launch a slow case only once.
constexpr bool first_is_steady(double first_ns, double steady_ns) {
  return steady_ns >= kSlowNs && first_ns <= steady_ns * 1.005 && first_ns >= steady_ns * 0.995;
}

class Stopwatch {
 public:
  double elapsed_ns() const {
    return std::chrono::duration<double, std::nano>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace harness::worker
