// Whether a workload's steady launches do its work, or live on what its first one kept.
#pragma once

#include "worker/plugin/setup.hpp"

namespace harness::worker {

// Launches once. Returns the time for which the device was busy, or 0 where that is not known.
using WorkOf = std::function<double(Setup&)>;

// Launches on other inputs. Throws Failure where work is seen to be skipped. Returns a doubt where
// that is likely but could not be put to the test, or nothing.
std::string challenge(const FreshSetup& fresh, const WorkOf& work_of, const Proof& proof,
                      bool on_gpu);

}  // namespace harness::worker
