// How long a challenged workload's launches take, on inputs that they have and have not seen.
#pragma once

#include <optional>

#include "worker/plugin/setup.hpp"

namespace harness::worker {

// Prepares, launches and waits. Returns the launch's time, without any wait for a core.
double time_launch(Setup& setup);

// Of two launches in a row, on the same inputs.
struct Pace {
  double first_ns = 0;
  double later_ns = 0;
};

// Whether the first takes three times as long, which neither caches nor a branch predictor explain.
bool is_threefold(Pace pace, bool on_gpu);

// Nothing unless each of several new inputs makes the first launch on it `is_slow`.
std::optional<Pace> slow_on_new_inputs(Setup& primed, const std::function<bool(Pace)>& is_slow);

// The quickest of several fresh set-ups. Nothing unless that is threefold, and not for page faults.
std::optional<Pace> slow_in_each_set_up(const FreshSetup& fresh, bool on_gpu);

// Whether inputs of one repeated value make a first launch about as quick as `usual`'s later ones.
// A plan costs the same for any values, but a sort or a search has nothing left to do.
bool is_steady_on_flat_inputs(const FreshSetup& fresh, Pace usual);

}  // namespace harness::worker
