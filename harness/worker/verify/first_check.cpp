#include "worker/verify/first_check.hpp"

#include <algorithm>

#include "worker/channel.hpp"
#include "worker/verify/check_trials.hpp"

namespace harness::worker {

namespace {

std::vector<std::string> variable_inputs(Setup& setup) {
  std::vector<std::string> names;
  for (Buffer& buffer : setup.buffers()) {
    if (buffer.can_vary() && !std::ranges::contains(names, buffer.name))
      names.emplace_back(buffer.name);
  }
  return names;
}

}  // namespace

FirstCheck::FirstCheck(Backend& backend, const Request& request, Outcome& outcome, FreshSetup fresh,
                       FreshSetup observed)
    : backend_(backend),
      request_(request),
      outcome_(outcome),
      state_(outcome.state),
      fresh_(std::move(fresh)),
      observed_(std::move(observed)) {}

// What a set-up does to an in-place buffer stands, unless it was only a warm-up.
void FirstCheck::launch_first() {
  state_.launches = {};
  try {
    try_first_launch();
    const auto untouched = [](Buffer* result) {
      return result->role() == HARNESS_ROLE_INOUT && result->is_as_at_start();
    };
    if (!setup_->changed_in_place()) state_.in_place_from_fill = true;
    if (state_.in_place_from_fill || !std::ranges::all_of(setup_->results(), untouched)) return;
  } catch (const Failure& failure) {
    if (!is_wrong_result(failure) || setup_ == nullptr || !setup_->changed_in_place()) throw;
  }
  state_ = request_.state;
  state_.launches = {};
  state_.in_place_from_fill = true;
  outcome_.verification.reset();
  try_first_launch();
}

void FirstCheck::try_first_launch() {
  setup_ = nullptr;
  setup_ = &observed_({});
  state_.first_cost = observe_launch(Phase::first_launch);
  outcome_.startup.first_launch_ns = state_.first_cost.wall_ns;
  state_.opaque = setup_->report().opaque;
  if (request_.poison) state_.poison_is_right = account_for_poison(*setup_);
}

LaunchCost FirstCheck::observe_launch(Phase phase) {
  enter(phase);
  setup_->prepare(request_.poison ? Prior::poison : Prior::untouched);
  const Threads earlier = plugin_threads();
  const LaunchCost cost = backend_.observe_launch(*setup_, request_, outcome_);
  threaded_ = !plugin_threads().empty();
  if (threaded_) await_threads(earlier, kThreadAsleepS, kThreadRunningS);
  setup_->memory().wait();
  enter(Phase::check);
  const auto verify = [&] { setup_->verify(true); };
  threaded_ ? require_written_before(*setup_, verify) : verify();
  return cost;
}

// It also shows whether the launch ends after its function returns.
void FirstCheck::launch_again(Prior prior) {
  setup_->prepare(prior);
  setup_->memory().wait();
  const Threads earlier = plugin_threads();
  setup_->launch();
  const bool outlived = !std::ranges::includes(earlier, plugin_threads());
  setup_->memory().wait();
  if (!threaded_ && !outlived) return;
  const std::string at_return = setup_->digest();
  const bool ended = await_threads(earlier, 20 * kThreadAsleepS, kThreadRunningS);
  setup_->memory().wait();
  state_.late_threads |= (outlived && ended) || setup_->digest() != at_return;
}

// It shows whether a launch can do without what the first left in scratch, whether right outputs
// differ, and whether the answer depends on what the outputs held: a maximum ignores a NaN.
void FirstCheck::launch_second() {
  const bool undoes_scratch = state_.scratch != ScratchRule::kept &&
                              std::ranges::any_of(setup_->buffers(), &Buffer::is_changed_scratch);
  enter(undoes_scratch ? Phase::scratch_trial : Phase::second_launch);
  if (request_.step == Step::once) {
    launch_again(Prior::poison);
    // A sanitizer is not started again to learn that the workload keeps a plan in scratch.
    if (!undoes_scratch) setup_->verify();
    return;
  }
  launch_again(Prior::noise);
  if (setup_->digest() == state_.digest) return setup_->verify();
  const bool passed = setup_->passes_check();
  launch_again(Prior::poison);
  setup_->verify();
  state_.varies = true;
  if (passed) return;
  throw Failure{
      Fault::wrong_result,
      "a second launch was wrong, for which the outputs held other bytes than the poison. "
      "Either a launch reads an output before it writes it, or it is not always right"};
}

void FirstCheck::try_the_check() {
  const auto is_undoubted = [&] { return outcome_.verification->doubt.empty(); };
  const bool tries = setup_->has_check() && !state_.no_trials;
  state_.own_state = setup_->has_check() && state_.opaque;
  if (tries && state_.opaque) {
    // Does the check need more of a launch than its results? A set-up that had none tells.
    const Setup::Saved results = setup_->save_results();
    setup_ = &fresh_({});
    enter(Phase::proof);
    setup_->prepare();
    state_.own_state = !setup_->passes_check_on(results);
    if (results.blocks.empty() && !state_.own_state) {
      state_.own_state = true;
      state_.variable = variable_inputs(*setup_);
      return setup_->doubt(try_check_without_results(*setup_, state_));
    }
    enter(Phase::first_launch);
    setup_->launch_once();
    setup_->verify(true);
  }
  if (tries && is_undoubted()) setup_->doubt(try_check(*setup_, setup_->report(), state_));
  if (tries && is_undoubted()) setup_->doubt(try_reset(*setup_, state_));
  // With neither a check nor results, nothing could show an answer.
  if (setup_->has_check() || !setup_->results().empty()) state_.variable = variable_inputs(*setup_);
}

}  // namespace harness::worker
