// A timed launch stands between a flush and an audit, which are a lighter load than most workloads.
// So the load comes from untimed launches back to back, with a few samples after each stretch.
#include "worker/timing/sustain.hpp"

#include <cmath>
#include <thread>

#include "base/stopwatch.hpp"
#include "stats/centre.hpp"

namespace harness::worker {
namespace {

// A card's power limit reacts within some tens of milliseconds.
constexpr double kStretchNs = 25e6;
constexpr double kWindowNs = 250e6;
constexpr double kSettled = 0.01;  // the change from one window to the next
constexpr int kFewestWindows = 3;
constexpr int kMostWindows = 12;
// Long enough for several steps of the energy counter, which moves about ten times a second.
constexpr double kSamplingNs = 600e6;

// Reads the energy counter on a thread of its own, since a reading takes milliseconds.
class PowerMeter {
 public:
  explicit PowerMeter(Backend& backend)
      : thread_([this, &backend](const std::stop_token& stop) { follow(backend, stop); }) {}

  // Between the counter's first and last steps.
  std::optional<double> finish_w() {
    thread_.request_stop();
    thread_.join();
    if (steps_.size() < 3) return std::nullopt;
    return 1e9 * (steps_.back().joules - steps_[1].joules) /
           (steps_.back().at_ns - steps_[1].at_ns);
  }

 private:
  struct Step {
    double at_ns;
    double joules;
  };

  void follow(Backend& backend, const std::stop_token& stop) {
    for (const Stopwatch watch; !stop.stop_requested();) {
      const std::optional<double> joules = backend.energy_j();
      if (!joules) return;
      if (steps_.empty() || *joules != steps_.back().joules)
        steps_.push_back({watch.elapsed_ns(), *joules});
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  std::vector<Step> steps_;
  std::jthread thread_;
};

// Returns the time for each launch.
double load_for(VerifiedSetup& setup, const Plan& plan, double length_ns) {
  const int batch = static_cast<int>(std::clamp(kStretchNs / plan.launch_ns, 1.0, 500.0));
  const Stopwatch watch;
  double launches = 0;
  for (; watch.elapsed_ns() < length_ns * 0.8; launches += batch) {
    for (int i = 0; i < batch; ++i) {
      setup.prepare(Prior::untouched);
      setup.launch();
      if (plan.escapes) setup.memory().wait();
    }
    setup.memory().wait();
  }
  return watch.elapsed_ns() / launches;
}

}  // namespace

void sample_sustained(Backend& backend, VerifiedSetup& setup, Plan plan, Cache cache,
                      Outcome& outcome) {
  double last_ns = 0;
  for (int window = 1; window <= kMostWindows; ++window) {
    const double ns = load_for(setup, plan, kWindowNs);
    if (is_slow(plan) || (window >= kFewestWindows && std::abs(ns - last_ns) <= kSettled * ns))
      break;
    last_ns = ns;
  }

  plan.untraced = true;
  if (!plan.shown) plan.shown = plan.wall_only || plan.escapes ? Timer::wall : Timer::events;
  plan.samples_wanted = 2;
  PowerMeter meter(backend);
  for (const Stopwatch watch; watch.elapsed_ns() < kSamplingNs;) {
    const bool first = !outcome.samples.contains(Timer::wall);
    if (!is_slow(plan)) load_for(setup, plan, kStretchNs);
    backend.sample(setup, plan, cache, {first ? 0 : 1, 2}, outcome);
    if (const double mhz = backend.sm_clock_mhz(); mhz > 0)
      outcome.series[kClockMhz].push_back(mhz);
  }
  if (const std::optional<double> watts = meter.finish_w()) {
    const Timer timer = plan.shown == Timer::events ? Timer::events : Timer::wall;
    outcome.series[kPowerW] = {*watts};
    outcome.series[kEnergyJ] = {*watts * median(outcome.samples.at(timer)) / 1e9};
  }
}

}  // namespace harness::worker
