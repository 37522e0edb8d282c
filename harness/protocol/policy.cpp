#include "protocol/policy.hpp"

#include <cmath>

#include "stats/centre.hpp"
#include "stats/tick.hpp"

namespace harness {
namespace {

// The noise between runs is larger than this share, so a run's median need be no surer.
constexpr double kSureEnough = 0.001;
constexpr double kFewestSamples = 4;
constexpr double kMostSamples = 1000;
// On the device, a run's time gains nothing from more than half of these in each of two set-ups.
constexpr double kMostInSetUp = 12;
// A launch this long gets one sample in a set-up.
constexpr double kLongNs = 10e6;

}  // namespace

int samples_wanted(const Timing& timing) {
  const Mean mean = mean_of(timing.runs.at(timing.timer).front());
  const double scatter_ns =
      std::max(std::sqrt(mean.variance * mean.count), tick_of(timing, timing.timer) / 2);
  const double needed = std::pow(kCentreError * scatter_ns / (kSureEnough * mean.value), 2);
  return static_cast<int>(std::ceil(std::clamp(needed, kFewestSamples, kMostSamples)));
}

// Timers that are not shown only confirm the choice, so one set-up of a run takes all their
// samples. Tracing is costly to start and stop, and theirs come before it starts or as it ends.
int samples_in(const Plan& plan, Timer timer, Place place) {
  constexpr double kBudgetNs = 2e6;
  const double fewest = plan.launch_ns < kLongNs ? 3 : 1;
  const bool aside = plan.shown ? timer != *plan.shown
                                : timer == Timer::wall && plan.allowance_ns > 0 &&
                                      !plan.wall_only && !plan.escapes;
  if (aside) {
    const bool here = timer == Timer::cupti ? place.is_last() : place.is_first();
    // Events that are not shown scatter between runs far more than within one.
    const double most = !plan.shown || (plan.launch_ns < 200e3 && timer != Timer::events) ? 3 : 1;
    return here ? static_cast<int>(std::min(std::max(kBudgetNs / 2 / plan.launch_ns, fewest), most))
                : 0;
  }
  // A case's first traced samples are also watched for work that leaves the stream.
  const bool all = timer == Timer::wall || (timer == Timer::cupti && !plan.shown);
  const int count = static_cast<int>(std::clamp(kBudgetNs / std::max(plan.launch_ns, 1.0), fewest,
                                                all ? kMostInSetUp : kMostInSetUp / 2));
  return plan.shown ? std::clamp((plan.samples_wanted - 1) / place.count + 1, 1, count) : count;
}

// After a pause, a library's first call can take ten times its usual time on the host, and its
// second is still slow. Enough follow for those two not to decide the run's time.
int further_wall_samples(const Plan& plan, int taken, double host_ns) {
  constexpr int kInARow = 7;
  return taken < 3 && host_ns > plan.allowance_ns && plan.launch_ns < kLongNs ? kInARow - taken : 0;
}

}  // namespace harness
