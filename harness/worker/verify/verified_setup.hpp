// A set-up whose every launch is verified. An output with the digest of a checked one is right; any
// other is kept, and gets the plugin's check.
#pragma once

#include "worker/plugin/setup.hpp"

namespace harness::worker {

// It adds what it learns to the outcome's `state` and `verification`, and throws Failure for a
// wrong launch.
class VerifiedSetup : public Setup {
 public:
  VerifiedSetup(Backend& backend, const Params& params, BufferRules rules, Outcome& outcome);

  // Each timed launch but a set-up's first follows a decoy: a launch on other values of the inputs
  // that are followed. A cache of the last answer then misses.
  bool needs_decoy() const { return !state_.followed.empty() && launches() > 0; }
  // `launch` must call `Setup::launch`, and wait where the work may leave the stream.
  void launch_decoy(const std::function<void()>& launch);
  void wait_for_decoy();  // launches one where it is needed, on an idle device

  // After a launch has finished. With `always`, a known output gets the check too.
  void verify(bool always = false);

  // After a launch whose work may still be queued in the stream. The verdict comes with `collect`.
  void audit();
  void make_room_for_audits();  // which `audit` does too, but allocating may wait for the device
  // A digest says nothing of a launch whose right outputs differ, or whose check looks elsewhere.
  bool audit_waits() const { return state_.varies || state_.own_state; }

  // Judges the audited launches, the guard bands and the inputs. Returns false where right outputs
  // were found to differ only now, so that some launches have not been checked.
  bool collect();
  // Forgets the audits since the last `collect`.
  void discard();

  // Of the latest check.
  const CheckReport& report() const { return report_; }
  void doubt(const std::string& why);

 private:
  void verify_bounds();
  void check_output(std::size_t wrong_if_failed, std::size_t launches);
  void adopt(const std::vector<std::uint64_t>& digests);

  Outcome& outcome_;
  VerificationState& state_;
  CheckReport report_;
  std::optional<std::uint64_t> expected_;  // the weighted digest of a right output
  std::vector<Audited> audited_;
  std::vector<Block> kept_;
  std::size_t pending_ = 0;
  std::size_t right_ = 0;
  bool all_checked_ = true;
};

}  // namespace harness::worker
