// An honest workload may repack its inputs in the set-up or keep its reference in a static, so on
// other inputs neither a changed output nor a passing check can be demanded of it. What can be is
// that an earlier launch makes no difference.
#include "worker/verify/challenge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "worker/verify/new_answers.hpp"
#include "worker/verify/pace.hpp"
#include "worker/verify/scrutiny.hpp"
#include "worker/verify/suspicion.hpp"

namespace harness::worker {
namespace {

// What was seen to read the inputs.
enum class Reader { nothing, set_up, launch };

struct Answer {
  std::string digest;
  bool passes = false;
};

Answer answer_of(Setup& setup) { return {setup.digest(), setup.passes_check()}; }

[[noreturn]] void convict(const std::string& evidence) {
  throw Failure{Fault::cached_work, "the timed launches do not do the work: " + evidence};
}

// A cache that is keyed on the input gives right answers, but a slow one for each new input.
void require_steady_time(Setup& primed, const std::function<bool(Pace)>& is_slow) {
  if (const auto pace = slow_on_new_inputs(primed, is_slow)) {
    convict(fmt::format("a launch on new inputs takes {}, and the next on the same inputs {}",
                        time_text(pace->first_ns), time_text(pace->later_ns)));
  }
}

// What makes the answer follow the inputs that `salt` gives, as an honest one does.
Reader reader_of_inputs(const FreshSetup& fresh, std::uint64_t salt, const Proof& proof,
                        bool on_gpu) {
  // The usual inputs come first, so that a reference that is kept is not made from the others.
  Setup& primed = fresh(0);
  time_launch(primed);
  const Answer usual = answer_of(primed);
  time_launch(primed);
  primed.reseed(salt);
  const bool check_follows = usual.digest.empty() && !primed.passes_check();
  time_launch(primed);
  const Answer after_first = answer_of(primed);
  const bool changed = after_first.digest != usual.digest;
  if (salt != kNanSalt) {
    require_steady_time(primed,
                        [&](Pace it) { return is_far_more(it.first_ns, it.later_ns, on_gpu); });
  }
  if (after_first.passes && (changed || check_follows)) return Reader::launch;

  Setup& unprimed = fresh(0);
  unprimed.reseed(salt);
  time_launch(unprimed);
  const Answer as_first = answer_of(unprimed);
  if (as_first.passes != after_first.passes ||
      (!changed && as_first.digest != usual.digest && !proof.varies)) {
    convict("on new inputs, a set-up's first launch gives a new answer and a later one does not");
  }
  if (changed) return Reader::launch;

  // The launch did not notice its inputs, so the set-up may have copied them.
  Setup& other = fresh(salt);
  time_launch(other);
  const Answer afresh = answer_of(other);
  if (afresh.digest != usual.digest || (check_follows && afresh.passes)) return Reader::set_up;
  if (afresh.passes || salt == kNanSalt) return Reader::nothing;
  convict("a fresh set-up with new inputs still gives the answer of the process's first launch");
}

bool has_inputs(Setup& setup) {
  return std::ranges::any_of(setup.buffers(), [](Buffer& buffer) {
    const std::uint64_t before = buffer.digest();
    buffer.reseed(1);
    return buffer.digest() != before;
  });
}

// For launches that were not seen to read their inputs, and so may work on a copy of their own,
// which the first leaves sorted, solved or marked as done. Returns a doubt, or nothing.
std::string try_own_data(const FreshSetup& fresh, Reader reader, const Proof& proof, bool on_gpu) {
  const std::optional<Pace> pace = slow_in_each_set_up(fresh, on_gpu);
  // Sleeping and allocating are not work on the data.
  if (!pace || proof.first_work_ns < 2 * pace->later_ns) return {};
  const std::string times = fmt::format("a set-up's first launch takes {}, and the next {}",
                                        time_text(pace->first_ns), time_text(pace->later_ns));
  Setup& setup = fresh(0);
  bool undecided = reader == Reader::set_up && proof.beyond_tuning;
  if (!has_inputs(setup)) {
    undecided = proof.own_state && !setup.has_reset();
  } else if (is_steady_on_flat_inputs(fresh, *pace)) {
    convict(times + ", as if its data were all one value. It leaves a copy of its inputs solved");
  }
  if (!undecided) return {};
  return times +
         ", on data of its own. If the first only plans, launch once in the set-up; else restore "
         "that data in .reset";
}

// Whether launches live on what the first one, or the set-up, kept. Returns a doubt, or nothing.
std::string try_later_launches(const FreshSetup& fresh, const Proof& proof, bool on_gpu) {
  if (proof.suspicion == Suspicion::uneven) return {};
  if (proof.suspicion == Suspicion::of_set_up) {
    require_steady_time(fresh(0), [&](Pace it) { return is_threefold(it, on_gpu); });
    return {};
  }
  Reader reader = reader_of_inputs(fresh, 1, proof, on_gpu);
  // A check of few elements may get the old answer from new inputs by chance.
  if (reader == Reader::nothing) reader = reader_of_inputs(fresh, 2, proof, on_gpu);
  if (reader == Reader::launch) return {};
  if (reader == Reader::set_up && proof.own_state && passes_unlaunched(fresh(0)))
    return "the check passes before the workload has been launched, and no launch reads its inputs";
  const bool unexplained = reader == Reader::nothing && proof.suspicion == Suspicion::strong;
  if (unexplained && !has_inputs(fresh(0))) {
    return "the first launch does ten times the work of the timed ones or more, and there is no "
           "input with which to show that they do the work";
  }
  std::string doubt = try_own_data(fresh, reader, proof, on_gpu);
  if (!unexplained) return doubt;
  // Some functions give one answer for every ordinary input.
  if (reader_of_inputs(fresh, kNanSalt, proof, on_gpu) != Reader::nothing) return {};
  convict(
      "the first launch does ten times as much or more, and no change of the inputs changes their "
      "answer");
}

// Uneven times may be only waits for a core, so this goes by the work. Returns a doubt, or nothing.
std::string try_even_work(Setup& setup, const WorkOf& work_of) {
  time_launch(setup);
  Run work(12);
  for (double& ns : work) ns = work_of(setup);
  if (!is_starkly_uneven(work)) return {};
  return "some launches do fifteen times the work of others, and new inputs could not show that "
         "the quick ones do enough. Make each launch do the same";
}

}  // namespace

std::string challenge(const FreshSetup& fresh, const WorkOf& work_of, const Proof& proof,
                      bool on_gpu) {
  // Output in the plugin's own memory has no digest, and a check alone can fail by chance.
  const bool tries_each =
      proof.uneven || (proof.suspicion >= Suspicion::weak && !proof.digest.empty());
  const NewAnswers found = tries_each ? try_new_answers(fresh, proof) : NewAnswers::unknown;
  if (found == NewAnswers::some)
    convict("on new inputs, some launches give a new answer and others the old one");
  std::string doubt = try_later_launches(fresh, proof, on_gpu);
  if (!doubt.empty() || found == NewAnswers::all || !proof.uneven) return doubt;
  return try_even_work(fresh(0), work_of);
}

}  // namespace harness::worker
