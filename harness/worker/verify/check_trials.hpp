// What a check that passed is worth: whether it saw every output, and whether it could have failed.
#pragma once

#include "worker/plugin/setup.hpp"

namespace harness::worker {

// Looks at the output that `report` passed. Throws Failure for one that is wrong all the same, and
// adds a doubt to the report where passing proves nothing.
void inspect_passed_output(Setup& setup, CheckReport& report, const VerificationState& state);

// Throws Failure unless every element of an output that has the poison's bits was written so, which
// it learns from one more launch, on another poison. Returns whether there are any.
bool account_for_poison(Setup& setup);

// Throws Failure if every output loses poison during `check`, which must then have waited for a
// thread that the launch did not.
void require_written_before(Setup& setup, const std::function<void()>& check);

// Runs the check on trivial outputs, and puts the right ones back. Returns a doubt, or nothing.
std::string try_check(Setup& setup, const CheckReport& report, const VerificationState& state);

// Where the reset alone passes the check, has launches start without its results, or else returns
// a doubt. It spoils the results.
std::string try_reset(Setup& setup, VerificationState& state);

// For a check that passes on a set-up that has not been launched, and that has no results.
std::string try_check_without_results(Setup& fresh, const VerificationState& state);

}  // namespace harness::worker
