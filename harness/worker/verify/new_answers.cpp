#include "worker/verify/new_answers.hpp"

#include <utility>

#include "base/stopwatch.hpp"
#include "worker/verify/pace.hpp"

namespace harness::worker {
namespace {

constexpr double kLongTrialNs = 20e6;

// An old answer may be right for the inputs that the salts up to `last` give. Then a fresh set-up's
// launches give its digest too, or, with none to go by, fail the check as it did.
bool differs_afresh(const FreshSetup& fresh, std::uint64_t last,
                    const std::optional<std::string>& digest) {
  Setup& setup = fresh(0);
  for (std::uint64_t salt = 1; salt <= last; ++salt) setup.reseed(salt);
  for (std::uint64_t launch = 0; launch <= last; ++launch) {
    time_launch(setup);
    if (digest ? setup.digest() != *digest : setup.passes_check()) return true;
  }
  return false;
}

}  // namespace

NewAnswers try_new_answers(const FreshSetup& fresh, const Proof& proof) {
  Setup& setup = fresh(0);
  time_launch(setup);
  std::string digest = setup.digest();
  const bool by_check = proof.varies || digest.empty();
  const bool checks = by_check || proof.uneven;
  // The usual inputs come first, so that a reference that is kept is not made from the others.
  if (checks) setup.passes_check();

  const Stopwatch watch;
  const auto tries = [&] {
    return !proof.uneven ? 4U : watch.elapsed_ns() < kLongTrialNs ? 48U : 12U;
  };
  bool followed = false;
  for (std::uint64_t salt = 1; salt <= tries(); ++salt) {
    setup.reseed(salt);
    time_launch(setup);
    const std::string before = std::exchange(digest, setup.digest());
    if (!followed) {
      followed = by_check ? setup.passes_check() : digest != before;
    } else if (digest == before && !(checks && setup.passes_check())) {
      return differs_afresh(fresh, salt, by_check ? std::nullopt : std::optional(digest))
                 ? NewAnswers::some
                 : NewAnswers::unknown;
    }
  }
  return followed ? NewAnswers::all : NewAnswers::unknown;
}

}  // namespace harness::worker
