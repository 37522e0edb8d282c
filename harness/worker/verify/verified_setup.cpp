#include "worker/verify/verified_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/stopwatch.hpp"
#include "worker/verify/scrutiny.hpp"
#include "worker/verify/suspicion.hpp"

namespace harness::worker {
namespace {

constexpr std::uint64_t weight_of(std::size_t result) {
  return (2 * result + 1) * 0x9E3779B97F4A7C15;
}

}  // namespace

VerifiedSetup::VerifiedSetup(Backend& backend, const Params& params, const BufferRules& rules,
                             Outcome& outcome)
    : Setup(backend, params, rules, outcome.proof), outcome_(outcome), proof_(outcome.proof) {}

void VerifiedSetup::verify_bounds() {
  for (Buffer& buffer : buffers()) buffer.verify_guards();
  for (Buffer& buffer : buffers()) buffer.verify_unchanged();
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
    proof_.check_ns =
        std::min(proof_.launches == 0 ? INFINITY : proof_.check_ns, watch.elapsed_ns());
    scrutinise(*this, report_, proof_);
  } catch (Failure& failure) {
    if (proof_.launches == 0 || !is_wrong_result(failure)) throw;
    const bool exact = launches == 1 || !proof_.varies;
    failure.message += fmt::format(". {}{} of {} launches {} wrong", exact ? "" : "At least ",
                                   exact ? wrong_if_failed : 1, proof_.launches + launches,
                                   exact && wrong_if_failed > 1 ? "were" : "was");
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
  proof_.varies = proof_.varies || (!proof_.digest.empty() && name != proof_.digest);
  proof_.digest = name;
  expected_ = 0;
  for (std::size_t i = 0; i < digests.size(); ++i) *expected_ += weight_of(i) * digests[i];
  if (!proof_.varies || audit_waits()) return;
  checked_.clear();
  for (Buffer* result : results()) checked_.push_back(result->save());
}

void VerifiedSetup::verify(bool always) {
  const auto digests = [&] {
    std::vector<std::uint64_t> all;
    for (Buffer* result : results()) all.push_back(result->digest());
    return all;
  };
  const std::vector<std::uint64_t> found = digests();
  if (always || proof_.launches == 0 || proof_.own_state ||
      name_of_digests(found) != proof_.digest) {
    check_output(1, 1);
  }
  adopt(found);
  ++proof_.launches;
  ++right_;
}

bool VerifiedSetup::audit_waits() const { return checks_each_launch(proof_); }

void VerifiedSetup::make_room_for_audits() {
  const std::vector<Buffer*> all = results();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i == audited_.size()) {
      kept_.push_back(allocate_spare(memory(), all[i]->units().bytes));
      audited_.push_back({all[i]->units(), weight_of(i), nullptr, kept_[i].get()});
    }
    audited_[i].checked = checked_.empty() ? nullptr : checked_[i].get();
  }
}

void VerifiedSetup::audit() {
  if (!expected_ || audit_waits()) {
    memory().wait();
    return verify();
  }
  if (pending_ == 0) make_room_for_audits();
  memory().audit(audited_, *expected_, pending_++);
  if (pending_ == kMostSightings) vouched_ = collect();
}

bool VerifiedSetup::collect() {
  const std::vector<Sighting> sightings = memory().take_sightings(std::exchange(pending_, 0));
  std::multiset<std::uint64_t> strays;
  for (const Sighting& sighting : sightings) {
    if (sighting.digest != expected_) strays.insert(sighting.digest);
  }
  if (strays.empty()) {
    verify_bounds();
  } else {
    const std::vector<Buffer*> all = results();
    std::vector<std::uint64_t> digests;
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i]->load(kept_[i]);
      digests.push_back(all[i]->digest());
    }
    check_output(strays.size(), sightings.size());
    // With no checked copy to measure from, only the first stray was kept.
    vouched_ = vouched_ && (!checked_.empty() || *strays.begin() == *strays.rbegin());
    adopt(digests);
  }
  proof_.launches += std::ssize(sightings);
  right_ += sightings.size();
  return std::exchange(vouched_, true);
}

void VerifiedSetup::discard() { memory().take_sightings(std::exchange(pending_, 0)); }

}  // namespace harness::worker
