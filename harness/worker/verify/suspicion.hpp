// When launches need a closer look than their digests give.
#pragma once

#include <algorithm>

#include "protocol/messages.hpp"

namespace harness::worker {

// A digest cannot vouch for a launch whose check looks elsewhere, or whose right outputs differ. In
// the second case a slow check gets only the launch that lies furthest from a checked one.
constexpr bool checks_each_launch(const Proof& proof) {
  return proof.own_state || (proof.varies && proof.check_ns < 10e6);
}

constexpr bool is_many_times(double ns, double steady_ns) { return ns > 15 * steady_ns + 3e3; }

// More than cold caches and a CPU's branch predictor can explain.
constexpr bool is_far_more(double ns, double steady_ns, bool on_gpu) {
  return ns > 1.5 * steady_ns + (on_gpu ? 20e3 : 300e3) || is_many_times(ns, steady_ns);
}

// A trace has nothing of the host in it, so far less stands out. Cold caches may still explain it,
// so this is a reason for a challenge, and never evidence in one.
constexpr bool stands_out(double ns, double steady_ns, Timer timer, bool on_gpu) {
  return timer == Timer::cupti ? ns > 1.5 * steady_ns + 2e3 : is_far_more(ns, steady_ns, on_gpu);
}

// Of one timer's samples in a run. Among three or more, the slowest may be a spike.
inline bool is_uneven(Run run, Timer timer, bool on_gpu) {
  std::ranges::sort(run);
  if (run.size() > 2) run.pop_back();
  return !run.empty() && stands_out(run.back(), run.front(), timer, on_gpu);
}

// Of the work of some launches: whether a quarter of them do many times as much as another. CPU
// time comes in whole microseconds, so the least counts as one.
inline bool is_starkly_uneven(Run work) {
  std::ranges::sort(work);
  return is_many_times(work.at(work.size() - work.size() / 4), std::max(work.front(), 1e3));
}

// What a case's first run has shown, beside the process's first launch in `Proof`.
struct Efforts {
  double set_up_first_ns = 0;  // the quickest first launch of a set-up, on the wall clock
  double steady_wall_ns = 0;
  double steady_work_ns = 0;  // the device's busy time; 0 where it is not known
  std::int64_t operations = 0;
};

// The process's first launch also loads code, and another context's start can stretch its kernels.
constexpr Suspicion suspicion_of(const Proof& proof, const Efforts& seen, bool on_gpu) {
  const auto dwarfs = [](double ns, double steady_ns) { return ns > 10 * steady_ns + 200e3; };
  const bool in_each_set_up = dwarfs(seen.set_up_first_ns, seen.steady_wall_ns);
  const bool borne_out =
      on_gpu ? proof.first_operations != seen.operations : proof.first_work_ns > 1e6;
  if (seen.steady_work_ns == 0
          ? in_each_set_up
          : dwarfs(proof.first_work_ns, seen.steady_work_ns) && (in_each_set_up || borne_out)) {
    return Suspicion::strong;
  }
  const Timer of_work = on_gpu ? Timer::cupti : Timer::wall;
  const bool weak = proof.scratch_after_first || proof.own_state ||
                    is_far_more(seen.set_up_first_ns, seen.steady_wall_ns, on_gpu) ||
                    (seen.steady_work_ns > 0 &&
                     stands_out(proof.first_work_ns, seen.steady_work_ns, of_work, on_gpu)) ||
                    proof.first_wall_ns > 1.5 * seen.steady_wall_ns + 2e6;
  if (weak) return Suspicion::weak;
  return is_many_times(proof.set_up_work_ns, seen.steady_work_ns) ? Suspicion::of_set_up
                                                                  : Suspicion::none;
}

// An autotuner launches each of its candidates, and seldom has a hundred.
constexpr bool is_beyond_tuning(const Proof& proof, const Efforts& seen, bool on_gpu) {
  const double most = on_gpu && proof.first_operations == seen.operations ? 10 : 100;
  return seen.steady_work_ns > 0 && proof.first_work_ns > most * seen.steady_work_ns;
}

}  // namespace harness::worker
