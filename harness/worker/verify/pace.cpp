#include "worker/verify/pace.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "base/stopwatch.hpp"
#include "worker/verify/suspicion.hpp"

namespace harness::worker {
namespace {

constexpr int kSetUpsTried = 3;
constexpr double kJitterNs = 3e3;
// A huge page takes far longer to clear than a small one, so even a few may explain a launch.
constexpr long kFewPageFaults = 8;

// How long this thread has waited for a core so far. 0 where the kernel does not say.
double waited_ns() {
  double running_ns = 0;
  double waiting_ns = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waiting_ns;
  return waiting_ns;
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

// On a busy machine, the wall clock alone would convict the innocent.
double time_prepared(Setup& setup) {
  setup.memory().wait();
  const double waited_before = waited_ns();
  const Stopwatch watch;
  setup.launch();
  setup.memory().wait();
  const double wall_ns = watch.elapsed_ns();
  return std::max(0.0, wall_ns - (waited_ns() - waited_before));
}

Pace pace_of(Setup& setup) { return {time_launch(setup), time_launch(setup)}; }

Pace quickest(Pace a, Pace b) {
  return {std::min(a.first_ns, b.first_ns), std::min(a.later_ns, b.later_ns)};
}

}  // namespace

double time_launch(Setup& setup) {
  setup.prepare();
  return time_prepared(setup);
}

bool is_threefold(Pace pace, bool on_gpu) {
  return is_far_more(pace.first_ns, 2 * pace.later_ns, on_gpu);
}

std::optional<Pace> slow_on_new_inputs(Setup& primed, const std::function<bool(Pace)>& is_slow) {
  Pace pace;
  for (std::uint64_t salt = 101; salt <= 105; ++salt) {
    primed.reseed(salt);
    pace = pace_of(primed);
    if (!is_slow(pace)) return std::nullopt;
    if (salt % 2 == 1) time_launch(primed);  // out of step with launches that are slow in turns
  }
  return pace;
}

std::optional<Pace> slow_in_each_set_up(const FreshSetup& fresh, bool on_gpu) {
  Pace pace{INFINITY, INFINITY};
  for (int i = 0; i < kSetUpsTried; ++i) {
    Setup& setup = fresh(0);
    setup.prepare();
    const long faults_before = page_faults();
    const double first_ns = time_prepared(setup);
    if (page_faults() - faults_before > kFewPageFaults) return std::nullopt;
    pace = quickest(pace, {first_ns, time_launch(setup)});
    if (!is_threefold(pace, on_gpu)) return std::nullopt;
  }
  return pace;
}

bool is_steady_on_flat_inputs(const FreshSetup& fresh, Pace usual) {
  Pace flat{INFINITY, INFINITY};
  for (int i = 0; i < kSetUpsTried; ++i) flat = quickest(flat, pace_of(fresh(kFlatSalt)));
  // An autotuner whose candidates are all quick on such inputs is quicker than usual later too.
  return 4 * (flat.first_ns - flat.later_ns) < usual.first_ns - usual.later_ns &&
         2 * flat.first_ns < usual.first_ns + usual.later_ns &&
         3 * flat.later_ns + kJitterNs > usual.later_ns;
}

}  // namespace harness::worker
