#include "worker/timing/measure.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "protocol/timer_choice.hpp"
#include "stats/centre.hpp"
#include "worker/channel.hpp"
#include "worker/timing/sustain.hpp"

namespace harness::worker {
namespace {

// A case's first set-up takes every timer's samples, and the rest of its run favours the best.
// Until then each launch is watched for work that leaves the stream, so that waits for enough of
// them.
void choose_shown_timer(Plan& plan, const Outcome& outcome) {
  constexpr std::size_t kEnoughTraced = 6;
  const auto traced = outcome.samples.find(Timer::cupti);
  if (traced == outcome.samples.end() || traced->second.size() < kEnoughTraced) return;
  Timing timing;
  for (const auto& [timer, run] : outcome.samples) timing.runs[timer] = {run};
  timing.tick_ns = outcome.tick_ns;
  timing.timer = choose_timer(timing.runs, plan, tracing_cost_ns(plan.operations, outcome.kernels));
  plan.shown = timing.timer;
  plan.samples_wanted = samples_wanted(timing);
}

// Every second set-up has two, so that timed launches are not always the odd ones of their set-up.
void warm_up(VerifiedSetup& setup, int index, Outcome& outcome) {
  enter(Phase::first_launch);
  for (int launch = 0; launch <= index % 2; ++launch) {
    setup.prepare();
    setup.memory().wait();
    const Stopwatch watch;
    setup.launch();
    setup.memory().wait();
    if (index == 0) outcome.startup.first_launch_ns = watch.elapsed_ns();
    setup.verify();
  }
  setup.make_room_for_audits();
}

Plan plan_for(Backend& backend, VerifiedSetup& setup, Cache cache, Outcome& outcome) {
  Plan plan = backend.probe(setup, cache, outcome);
  plan.first_is_steady = first_is_steady(outcome.state.first_cost.wall_ns, plan.launch_ns);
  if (setup.audit_waits() && !is_slow(plan)) {  // which leaves time for fewer samples
    plan.launch_ns = std::min(plan.launch_ns + outcome.state.check_ns, kSlowNs / 2);
  }
  return plan;
}

// Returns false where its samples could not all be checked.
bool sample_set_up(Backend& backend, VerifiedSetup& setup, const Request& request, int index,
                   Outcome& outcome) {
  std::optional<Plan>& plan = outcome.plan;
  if (!plan || !plan->first_is_steady) warm_up(setup, index, outcome);
  enter(Phase::timing);
  const bool probing = !plan;
  if (probing) plan = plan_for(backend, setup, request.cache, outcome);
  const auto count_clock = [&] {
    if (const double mhz = backend.sm_clock_mhz(); mhz > 0)
      outcome.series[kClockMhz].push_back(mhz);
  };
  if (request.load == Load::sustained) {
    outcome.samples.clear();
    sample_sustained(backend, setup, *plan, request.cache, outcome);
  } else {
    count_clock();
    if (!probing || !is_slow(*plan)) {
      backend.sample(setup, *plan, request.cache, {index, setups_per_run(*plan)}, outcome);
    }
    count_clock();
  }

  enter(Phase::last_check);
  if (!setup.collect()) return false;
  VerificationState& state = outcome.state;
  if (probing && !setup.audit_waits() && state.opaque) {  // it may look beyond what digests cover
    setup.verify(true);
    --state.launches.checked;  // it was counted already
  }
  if (const auto doubt = try_last_decoy(setup, state)) outcome.notes.push_back(*doubt);
  return true;
}

}  // namespace

void measure(Backend& backend, const Request& request, Outcome& outcome, const FreshSetup& fresh,
             const std::function<void()>& tear_down) {
  std::optional<Plan>& plan = outcome.plan = request.plan;
  VerifiedSetup* setup = nullptr;
  for (bool checked = false; !checked;) {  // twice at most: outputs are then known to differ
    checked = true;
    outcome.samples.clear();
    outcome.series.clear();
    for (int i = 0; i == 0 || (request.load == Load::burst && i < setups_per_run(*plan)); ++i) {
      tear_down();
      backend.memory().place(plan ? offset_of_setup(*plan, i) : 0);
      setup = &fresh({});
      checked = sample_set_up(backend, *setup, request, i, outcome) && checked;
      if (!plan->shown) choose_shown_timer(*plan, outcome);
    }
  }
  const VerificationState& state = outcome.state;
  if (is_slow(*plan) && state.first_cost.device_ns > 0) {  // only its first launch is traced
    outcome.series[kDeviceNs] = {std::min(state.first_cost.device_ns, plan->launch_ns)};
  }
  if (request.plan || state.no_new_values) return;

  const double wall_ns = median(outcome.samples.at(Timer::wall));
  LaunchCost timed{wall_ns, wall_ns, 0};
  for (const Kernel& kernel : outcome.kernels) timed.device_ns += kernel.total_ns;
  if (outcome.series.contains(kDeviceNs)) timed.device_ns = median(outcome.series[kDeviceNs]);
  const auto cost_of = [&](Setup& launched) { return backend.cost_of(launched, request.cache); };
  if (const auto doubt = try_ratio(fresh, *setup, timed, cost_of, state))
    outcome.notes.push_back(*doubt);
}

}  // namespace harness::worker
