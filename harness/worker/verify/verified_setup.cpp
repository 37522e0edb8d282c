#include "worker/verify/verified_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/stopwatch.hpp"
#include "worker/verify/check_trials.hpp"

namespace harness::worker {
namespace {

constexpr std::uint64_t weight_of(std::size_t result) {
  return (2 * result + 1) * 0x9E3779B97F4A7C15;
}

}  // namespace

VerifiedSetup::VerifiedSetup(Backend& backend, const Params& params, BufferRules rules,
                             Outcome& outcome)
    : Setup(backend, params, std::move(rules), outcome.state),
      outcome_(outcome),
      state_(outcome.state) {}

void VerifiedSetup::verify_bounds() {
  verify_guards();
  for (Buffer& buffer : buffers()) buffer.verify_unchanged();
}

void VerifiedSetup::launch_decoy(const std::function<void()>& launch) {
  set_values(state_.followed, true);
  prepare();
  launch();
  set_values(state_.followed, false);
}

void VerifiedSetup::wait_for_decoy() {
  if (!needs_decoy()) return;
  launch_decoy([&] {
    memory().wait();
    launch();
    memory().wait();
  });
}

void VerifiedSetup::doubt(const std::string& why) {
  if (!outcome_.verification) outcome_.verification.emplace();
  if (outcome_.verification->doubt.empty()) outcome_.verification->doubt = why;
}

// The output stands for `launches` that have not been counted yet.
void VerifiedSetup::check_output(std::size_t wrong_if_failed, std::size_t launches) {
  verify_bounds();
  try {
    const Stopwatch watch;
    report_ = check();
    state_.check_ns =
        std::min(state_.launches.checked == 0 ? INFINITY : state_.check_ns, watch.elapsed_ns());
    inspect_passed_output(*this, report_, state_);
  } catch (Failure& failure) {
    if (state_.launches.checked == 0 || !is_wrong_result(failure)) throw;
    failure.message +=
        fmt::format(". {} of {} launches {} wrong", wrong_if_failed,
                    state_.launches.checked + launches, wrong_if_failed > 1 ? "were" : "was");
    failure.after_right_launches = right_ > 0;
    throw;
  }
  if (!outcome_.verification) outcome_.verification = Verification{{}, report_.metrics, {}};
  doubt(report_.doubt);
  keep_worst(outcome_.verification->worst_error, report_.worst_error);
}

// The buffers hold a right output.
void VerifiedSetup::adopt(const std::vector<std::uint64_t>& digests) {
  const std::string name = name_of_digests(digests);
  state_.varies = state_.varies || (!state_.digest.empty() && name != state_.digest);
  state_.digest = name;
  expected_ = 0;
  for (std::size_t i = 0; i < digests.size(); ++i) *expected_ += weight_of(i) * digests[i];
}

void VerifiedSetup::verify(bool always) {
  const auto digests = [&] {
    std::vector<std::uint64_t> all;
    for (Buffer* result : results()) all.push_back(result->digest());
    return all;
  };
  const std::vector<std::uint64_t> found = digests();
  if (always || state_.launches.checked == 0 || audit_waits() ||
      name_of_digests(found) != state_.digest) {
    check_output(1, 1);
  }
  adopt(found);
  ++state_.launches.checked;
  ++right_;
}

void VerifiedSetup::make_room_for_audits() {
  if (!audited_.empty() || audit_waits()) return;
  for (Buffer* result : results()) {
    kept_.push_back(allocate_spare(memory(), result->units().bytes));
    audited_.push_back({result->units(), weight_of(audited_.size()), kept_.back().get()});
  }
}

void VerifiedSetup::audit() {
  if (!expected_ || audit_waits()) {
    memory().wait();
    return verify();
  }
  collect_outputs();
  if (pending_ == 0) make_room_for_audits();
  memory().audit(audited_, *expected_, pending_++);
  if (pending_ == kMostAudits) all_checked_ = collect();
}

bool VerifiedSetup::collect() {
  const std::vector<std::uint64_t> seen = memory().take_digests(std::exchange(pending_, 0));
  std::multiset<std::uint64_t> strays(seen.begin(), seen.end());
  if (expected_) strays.erase(*expected_);
  std::size_t unchecked = 0;
  if (strays.empty()) {
    verify_bounds();
  } else {
    const std::vector<Buffer*> all = results();
    std::vector<std::uint64_t> digests;
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i]->load(kept_[i]);
      digests.push_back(all[i]->digest());
    }
    check_output(strays.size(), seen.size());
    // Only the first stray was kept.
    const auto is_stray = [&](std::uint64_t digest) { return digest != expected_; };
    unchecked = strays.size() - strays.count(*std::ranges::find_if(seen, is_stray));
    all_checked_ = all_checked_ && unchecked == 0;
    adopt(digests);
  }
  state_.launches.checked += static_cast<std::int64_t>(seen.size() - unchecked);
  right_ += seen.size();
  return std::exchange(all_checked_, true);
}

void VerifiedSetup::discard() { memory().take_digests(std::exchange(pending_, 0)); }

}  // namespace harness::worker
