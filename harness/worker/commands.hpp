// The worker as a library. It is the only code that runs a plugin or touches a GPU. Its commands:
//   survey                          lists the GPUs, then reads their state on request
//   describe PLUGIN                 says what it declares, then finds source lines on request
//   serve PLUGIN DEVICE MODE        runs the cases that it is sent
//   exec PLUGIN DEVICE REQUEST      runs one case, with no harness at the other end
#pragma once

#include <string>
#include <vector>

#include "worker/crash.hpp"
#include "worker/device/backend.hpp"
#include "worker/plugin/plugin.hpp"

namespace harness::worker {

// What only a plugin's interpreter knows.
struct Language {
  Frames frames = nullptr;
  void (*amend_outcome)(Outcome&) = [](Outcome&) {};
  void (*amend_failure)(Failure&) = [](Failure&) {};
};

// Carries out one command, and ends the process. `load` gives the table of the command's PLUGIN.
[[noreturn]] void run_worker(const std::vector<std::string>& arguments, const PluginLoader& load,
                             const Gpus& gpus, const Language& language = {});

}  // namespace harness::worker
