// What a worker learns about verifying a case. Each request carries it, and each outcome adds to
// it.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "result/case.hpp"

namespace harness {

// What one launch took.
struct LaunchCost {
  double wall_ns = 0;
  double host_ns = 0;    // the same, but on the CPU without the time spent waiting for a core
  double device_ns = 0;  // for which the GPU was busy; 0 where that is not known
};

// For each input by name, a number other than 0 that chooses other values than its true ones.
using Salts = std::map<std::string, int>;
inline constexpr int kNanSalt = -1;

inline Salts with_salt(const std::vector<std::string>& inputs, int salt) {
  Salts salts;
  for (const std::string& name : inputs) salts[name] = salt;
  return salts;
}

// What a launch gives after some inputs have changed from other values to their true ones.
enum class Response {
  followed,  // the true answer, and the other values gave another
  ignored,   // the true answer, but so did the other values
  prepared,  // not the true answer: the set-up or the first launch kept something of them
  unsafe,    // the workload crashed, hung or overran on the other values
};
constexpr auto names_of(Response) {
  return std::array{"followed", "ignored", "prepared", "unsafe"};
}

struct LateChange {
  Response response = Response::ignored;
  int salt = 0;
};

// What a launch finds in scratch.
enum class ScratchRule {
  restored,  // what the set-up left
  doubted,   // the same, though a launch has failed so once
  kept,      // what the first launch left, since the others fail without it
};
constexpr auto names_of(ScratchRule) { return std::array{"restored", "doubted", "kept"}; }

struct VerificationState {
  std::string digest;  // of an output that has passed the plugin's check
  LaunchCounts launches;
  double check_ns = 0;
  double all_checks_ns = 0;  // on trial too
  double all_setups_ns = 0;
  LaunchCost first_cost;         // of the case's very first launch
  bool varies = false;           // right launches differ in their bits
  bool opaque = false;           // the check does more than compare result buffers
  bool own_state = false;        // it reads what a launch leaves outside them
  bool poison_is_right = false;  // the answer has elements with the poison's bits
  bool late_threads = false;     // the launch returns before its threads have finished

  // Where launches start from, if not from what the set-up left.
  bool in_place_from_fill = false;   // the set-up only warmed up on in-place buffers, if that
  bool results_after_reset = false;  // the reset leaves the answer, so results are prepared again
  ScratchRule scratch = ScratchRule::restored;

  std::vector<std::string> variable;  // the inputs for which there are other values
  Salts followed;                     // those that decoys vary

  // What the workload has not survived.
  bool no_trials = false;      // its check on spoiled output
  bool no_new_values = false;  // the ratio's launches
};

}  // namespace harness
