#include "target/target.hpp"

#include "result/launch_key.hpp"

namespace harness {

void Target::add_run(Case& result, const Outcome& outcome, int earlier_runs) const {
  if (!outcome.kernels.empty()) renew_kernels(result.kernels, outcome.kernels);
  if (outcome.profile) result.profile = outcome.profile;

  // The first launch of all is the one that fills caches, JIT's among them, but it competes with
  // other workers' starts. So unless it was clearly slower, the start-up is that of the second run,
  // which is the first to begin in a fresh process on a quiet GPU.
  constexpr double kClearlySlowerNs = 500e6;
  std::optional<Startup>& kept = result.startup;
  const Startup& now = outcome.startup;
  const bool better = kept && earlier_runs == 1 && now.first_launch_ns > 0 && kept->jit_ns == 0 &&
                      kept->first_launch_ns < now.first_launch_ns + kClearlySlowerNs;
  if (traits_of(result.mode).sanitizer || (kept && !better)) return;
  // Only the first run is sure to have a context with every work queue.
  const double context_ns = kept.value_or(now).context_ns;
  kept = now;
  kept->context_ns = context_ns;
}

}  // namespace harness
