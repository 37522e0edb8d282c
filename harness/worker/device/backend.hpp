// The device that runs cases: its memory, and its ways of launching and timing a workload.
#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.hpp"
#include "protocol/policy.hpp"
#include "worker/device/memory.hpp"

namespace harness::worker {

class Setup;
class VerifiedSetup;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Memory& memory() = 0;
  virtual void* stream() = 0;  // null on the CPU
  virtual std::string why_no_tracing() const = 0;

  // Runs the plugin's set-up, noting any JIT compilation in it, and what it allocates.
  virtual void observe_setup(const std::function<void()>& set_up, Outcome& outcome) = 0;

  // One launch of a prepared set-up, watched as closely as the device allows. It fills `kernels`,
  // the JIT time, the peak of memory and, when profiling, `profile`.
  virtual LaunchCost observe_launch(Setup& setup, const Request& request, Outcome& outcome) = 0;

  // Prepares a launch as for a sample, and says what it took.
  virtual LaunchCost cost_of(Setup& setup, Cache cache) = 0;

  // Finds out how a workload that has been launched before must be timed. Where that takes a slow
  // launch, it becomes the sample in `outcome`.
  virtual Plan probe(VerifiedSetup& setup, Cache cache, Outcome& outcome) = 0;

  // Adds one set-up's samples to `outcome`, and audits each launch. It may correct the plan.
  virtual void sample(VerifiedSetup& setup, Plan& plan, Cache cache, Place place,
                      Outcome& outcome) = 0;

  // Fills `kernels` with their hardware counters, verifying each launch, or else `no_counters`.
  virtual void count(VerifiedSetup& /*setup*/, Cache /*cache*/, Outcome& outcome) {
    outcome.skipped = "this device has no counters";
  }

  // Undoes the settings that a set-up has left on the device. Returns whether all could be.
  virtual bool restore_settings() { return true; }

  // The multiprocessors' clock at this moment; 0 where there are none.
  virtual double sm_clock_mhz() { return 0; }
  // What the device has used since some moment, where it tells. From any thread.
  virtual std::optional<double> energy_j() { return std::nullopt; }
};

std::unique_ptr<Backend> open_cpu();

std::unique_ptr<Backend> open_gpu(Mode mode);  // the first visible one
Survey survey_gpus();
Reading read_gpu(const std::string& uuid);

// All that the rest of the worker knows of GPUs, so that tests can give it their own.
struct Gpus {
  decltype(&open_gpu) open;
  decltype(&survey_gpus) survey;
  decltype(&read_gpu) read;
};

inline void append(Run& all, const Run& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace harness::worker
