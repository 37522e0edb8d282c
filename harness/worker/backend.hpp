// The device that runs cases: its memory, and its ways of launching and timing a workload.
#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.hpp"
#include "worker/memory.hpp"

namespace harness::worker {

class Setup;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Memory& memory() = 0;
  virtual void* stream() = 0;  // null on the CPU
  virtual std::string why_no_tracing() const = 0;

  // Runs the plugin's set-up, noting any JIT compilation in it.
  virtual void observe_setup(const std::function<void()>& set_up, Outcome& outcome) = 0;

  // One launch of a prepared set-up, watched as closely as the device allows. It fills `kernels`,
  // the JIT time and, when profiling, `profile`. Returns how long it took, in ns.
  virtual double observe_launch(Setup& setup, const Request& request, Outcome& outcome) = 0;

  // Finds out how a workload that has been launched before must be timed. Where that takes a slow
  // launch, it becomes the sample in `outcome`.
  virtual Plan probe(Setup& setup, Cache cache, Outcome& outcome) = 0;

  // Adds one set-up's samples to `outcome`. Outputs are poisoned before the last launch.
  virtual void sample(Setup& setup, const Plan& plan, Cache cache, Outcome& outcome) = 0;

  // The multiprocessors' clock at this moment; 0 where there are none.
  virtual int sm_clock_mhz() { return 0; }
};

std::unique_ptr<Backend> open_cpu();

// These three are all that the rest of the worker knows of GPUs, so tests can link their own.
std::unique_ptr<Backend> open_gpu(Purpose purpose);  // the first visible one
Survey survey_gpus();
Reading read_gpu(const std::string& uuid);

}  // namespace harness::worker
