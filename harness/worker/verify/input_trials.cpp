#include "worker/verify/input_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/units.hpp"
#include "diagnose/codes.hpp"
#include "worker/channel.hpp"

namespace harness::worker {
namespace {

constexpr double kRatio = 3;
// Cold caches and a late thread can add this much to any launch on the host's clock.
constexpr double kHostSlackNs = 20e3;
// Anything may disturb one launch, so a ratio counts only if every try shows it.
constexpr int kRatioTries = 3;

Response response_by(bool new_passes, const std::function<bool()>& stale_passes) {
  if (!new_passes) return Response::prepared;
  return stale_passes() ? Response::ignored : Response::followed;
}

// Something that outlives set-ups may hold part of the true answer, and so pass for following. The
// answer to the other values is then wrong. A check that passes the true answer has a reference
// that was kept, and cannot tell.
bool is_wrong_on_other_values(Setup& changed, const Setup::Saved& true_answer) {
  return !changed.passes_check() && !changed.passes_check_on(true_answer);
}

Response respond(const FreshSetup& fresh, const Salts& salts, const Setup::Saved& true_answer,
                 const VerificationState& state) {
  VerifiedSetup& changed = fresh(salts);
  changed.launch_once();
  const std::string stale_digest = changed.digest();
  const Setup::Saved stale = changed.save_results();
  const bool checkable = !state.own_state && !state.no_trials && salts.begin()->second != kNanSalt;
  if (checkable && is_wrong_on_other_values(changed, true_answer)) return Response::prepared;
  changed.change_values(salts, false);
  const bool own_stale_passes = state.own_state && changed.passes_check();
  changed.launch_once();
  changed.verify_guards();
  if (state.own_state) return response_by(changed.passes_check(), [&] { return own_stale_passes; });
  if (!state.varies && changed.digest() == state.digest) {
    return response_by(true, [&] { return stale_digest == state.digest; });
  }

  // Right outputs may differ, so a check must decide. This set-up's may have a reference for the
  // other values, and a fresh one's may miss a counter that launches advance. Either will do that
  // tells the two outputs apart.
  const Setup::Saved latest = changed.save_results();
  const auto judged_by = [&](Setup& judge) {
    return response_by(judge.passes_check_on(latest), [&] { return judge.passes_check_on(stale); });
  };
  if (judged_by(changed) == Response::followed) return Response::followed;
  VerifiedSetup& usual = fresh({});
  usual.prepare();
  return judged_by(usual);
}

// Calls `launch` while these inputs have other values, and then gives them their true ones.
auto on_other_values(VerifiedSetup& setup, const Salts& salts, const auto& launch) {
  const Phase phase = current_phase();
  enter(Phase::other_values);
  setup.change_values(salts, true);
  auto seen = launch(setup);
  setup.verify_guards();
  setup.change_values(salts, false);
  enter(phase);
  return seen;
}

// The two times that show it, or nothing.
std::optional<Interval> is_far_more(LaunchCost more, LaunchCost less, bool host_counts) {
  if (more.device_ns > 0 && more.device_ns >= kRatio * less.device_ns) {
    return Interval{more.device_ns, less.device_ns};
  }
  if ((host_counts || more.device_ns == 0) &&
      more.host_ns >= kRatio * less.host_ns + kHostSlackNs) {
    return Interval{more.host_ns, less.host_ns};
  }
  return std::nullopt;
}

std::vector<std::uint32_t> words_of(Setup& setup) {
  std::vector<std::uint32_t> words;
  for (Buffer* result : setup.results()) {
    const std::size_t count = result->units().bytes / sizeof words[0];
    words.resize(words.size() + count);
    setup.memory().download(words.data() + words.size() - count, result->data,
                            count * sizeof words[0]);
  }
  return words;
}

// A generator's launches each give a new answer, which no cache can hold.
bool is_generator(VerifiedSetup& setup) {
  const std::vector<std::uint32_t> before = words_of(setup);
  setup.launch_once();
  setup.verify();
  const std::vector<std::uint32_t> after = words_of(setup);
  // Their low bits are left out, since those of a sum may change with its order.
  const auto differs = [](const auto& pair) {
    return (std::get<0>(pair) ^ std::get<1>(pair)) >> 16 != 0;
  };
  return 2 * std::ranges::count_if(std::views::zip(before, after), differs) > std::ssize(after);
}

// With no input to vary, a set-up's first launch stands in for one on new values. On the host it
// may also allocate and plan, so the device's time decides where there is one.
std::optional<Interval> first_against_second(const FreshSetup& fresh, const CostOf& cost_of,
                                             const VerificationState& state) {
  std::optional<Interval> times;
  for (int attempt = 1; attempt <= kRatioTries; ++attempt) {
    VerifiedSetup& setup = fresh({});
    enter(Phase::first_launch);
    const LaunchCost first = cost_of(setup);
    setup.verify();
    const LaunchCost second = cost_of(setup);
    setup.verify();
    times = is_far_more(first, second, false);
    if (!times || (state.varies && is_generator(setup))) return {};
  }
  return times;
}

// Launches as they were timed, but observed as `cost_of` does. The first may have to refill a
// cache.
LaunchCost cost_after_decoy(VerifiedSetup& setup, const CostOf& cost_of) {
  LaunchCost least{INFINITY, INFINITY, INFINITY};
  for (int attempt = 1; attempt <= kRatioTries; ++attempt) {
    setup.wait_for_decoy();
    const LaunchCost cost = cost_of(setup);
    setup.verify();
    least.host_ns = std::min(least.host_ns, cost.host_ns);
    least.device_ns = std::min(least.device_ns, cost.device_ns);
  }
  return least;
}

std::optional<Interval> unseen_against_timed(VerifiedSetup& setup, LaunchCost timed,
                                             const CostOf& cost_of,
                                             const VerificationState& state) {
  std::optional<Interval> times;
  for (int attempt = 0; attempt <= kRatioTries; ++attempt) {
    // Observing a launch slows it, so the samples can only clear a case.
    if (attempt == 1) timed = cost_after_decoy(setup, cost_of);
    Salts salts = state.followed;
    for (int& salt : std::views::values(salts)) salt = std::abs(salt) + 2 * (attempt + 1);
    times = is_far_more(on_other_values(setup, salts, cost_of), timed, true);
    if (!times) break;
  }
  return times;
}

}  // namespace

LateChange try_late_change(const FreshSetup& fresh, const std::vector<std::string>& inputs,
                           bool checked_here, const VerificationState& state) {
  // An answer may be the same for one set of values by chance, ignore a scale, or converge to the
  // same from any number.
  for (const int salt : {1, 2, kNanSalt}) {
    // The true values come first, so that nothing that the process keeps is made from the others.
    VerifiedSetup& usual = fresh({});
    enter(Phase::first_launch);
    usual.launch_once();
    usual.verify(!std::exchange(checked_here, true));
    const Setup::Saved true_answer = usual.save_results();

    const Salts salts = with_salt(inputs, salt);
    enter(Phase::other_values);
    usual.set_values(salts, true);
    usual.launch_once();
    usual.verify_guards();
    const Response response = respond(fresh, salts, true_answer, state);
    if (response != Response::ignored) return {response, salt};
    enter(Phase::setup);
  }
  return {Response::ignored};
}

std::optional<Diagnosis> try_last_decoy(VerifiedSetup& timed, const VerificationState& state) {
  if (!timed.needs_decoy() || state.own_state || state.no_new_values) return {};
  timed.wait_for_decoy();
  if (timed.digest() != state.digest) return {};

  // Inputs that were each found to change the answer may cancel out together.
  const auto answer_of = [](Setup& setup) {
    setup.launch_once();
    return setup.digest();
  };
  const auto changes_the_answer = [&](const Salts::value_type& input) {
    return on_other_values(timed, {input}, answer_of) != state.digest;
  };
  if (state.followed.size() > 1 && std::ranges::any_of(state.followed, changes_the_answer))
    return {};
  return diagnose(kWorkNotProved,
                  "after the timed launches, one on other input values still gave the true answer",
                  "Compute the answer from the inputs in every launch.");
}

std::optional<Diagnosis> try_ratio(const FreshSetup& fresh, VerifiedSetup& timed,
                                   LaunchCost timed_cost, const CostOf& cost_of,
                                   const VerificationState& state) {
  if (state.variable.empty()) {
    // No set-up's first launch costs more than the process's very first.
    if (!is_far_more(state.first_cost, timed_cost, false)) return {};
    const std::optional<Interval> times = first_against_second(fresh, cost_of, state);
    if (!times) return {};
    return diagnose(
        kWorkNotProved,
        fmt::format(
            "a set-up's first launch takes {} and the next {}, and no input can be varied to "
            "show that later ones do the work",
            time_text((*times)[0]), time_text((*times)[1])),
        "If the first only tunes, plans or builds a table, launch once in the set-up. Otherwise "
        "restore in .reset what it leaves behind.");
  }
  if (state.followed.empty()) return {};
  const std::optional<Interval> times = unseen_against_timed(timed, timed_cost, cost_of, state);
  if (!times) return {};
  return diagnose(
      kWorkNotProved,
      fmt::format(
          "a launch takes {} on input values that it has never seen, and {} on the true ones",
          time_text((*times)[0]), time_text((*times)[1])),
      "Empty the cache in .reset. If the work depends on the values, declare that input "
      "harness::fixed (fixed= in Python).");
}

}  // namespace harness::worker
