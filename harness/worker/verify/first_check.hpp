// A case's first launches in a process: that they are right, where later ones must start from, and
// that the check could have failed.
#pragma once

#include "worker/verify/input_trials.hpp"

namespace harness::worker {

// It adds what it learns to the outcome, and throws Failure for a wrong launch.
class FirstCheck {
 public:
  // `observed` is `fresh` with the plugin's set-up traced.
  FirstCheck(Backend& backend, const Request& request, Outcome& outcome, FreshSetup fresh,
             FreshSetup observed);

  // In this order. Only the first is needed.
  void launch_first();
  void launch_second();
  void try_the_check();  // which spoils the set-up

  VerifiedSetup& setup() { return *setup_; }
  // One more launch, watched as closely as the device allows, and checked.
  LaunchCost observe_launch(Phase phase);

 private:
  void try_first_launch();
  void launch_again(Prior prior);

  Backend& backend_;
  const Request& request_;
  Outcome& outcome_;
  VerificationState& state_;
  FreshSetup fresh_;
  FreshSetup observed_;
  VerifiedSetup* setup_ = nullptr;
  bool threaded_ = false;  // the first launch left threads behind
};

}  // namespace harness::worker
