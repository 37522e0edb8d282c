// What runs: a thing that can describe itself, be started, and then serve requests.
#pragma once

#include <memory>

#include "protocol/messages.hpp"
#include "target/repeat.hpp"

namespace harness {

// Starting CUDA can take this long on a cold machine, whatever a case's own deadline is.
inline constexpr double kStartDeadlineS = 60;

// A started target. However it ends, the caller gets a Failure that says how, and after one it
// serves nothing more. Waits throw Interrupted.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  // A command can say which tool is inside it only once it has run, and is then asked again.
  virtual Answer<Ready> await_ready(double seconds) = 0;
  virtual Answer<Outcome> run(const Request& request, double seconds) = 0;
  virtual std::vector<BufferRange> buffers() const { return {}; }  // of the latest set-up

  // Tells it that no more requests will come.
  virtual void dismiss() = 0;
  // How it ended, once dismissed. Only a crash has a signal.
  virtual Failure await_end(double seconds) = 0;
  // Waits until it has gone, and returns what it printed since the last request began.
  virtual std::string await_exit(double seconds) = 0;
};

struct Start {
  DeviceKind device = DeviceKind::cpu;
  Mode mode = Mode::timing;
  Variables variables;               // these outrank the target's own
  std::vector<std::string> wrapper;  // a sanitizer's command line, to run under
};

// All that the rest of the program knows of a kind of target.
struct TargetTraits {
  // Each request starts a process, so a tool is seen inside it only once a case has run.
  bool one_case_per_process = false;
  // Otherwise it may start children, ignore a failed launch, and go on in a spoiled context.
  bool runs_in_our_worker = true;
  // Its kernels exist only once it has run, and its libraries free nothing at exit.
  bool interpreted = false;
};

class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  virtual const PluginInfo& info() const = 0;
  virtual TargetTraits traits() const { return {}; }

  // The program and arguments that a case runs, where the target is a command. Secrets are masked.
  virtual std::vector<std::string> command_of(const Params& /*params*/) const { return {}; }

  // The target that runs a case. A source has one for each combination of its macros.
  virtual const Target& build_for(const Params& /*params*/) const { return *this; }

  // The fixed timing plan of a target that cannot be probed.
  virtual std::optional<Plan> known_plan() const { return {}; }

  // Adds a run's kernels, profile and start-up to its case. `earlier_runs` are those that the case
  // has had.
  virtual void add_run(Case& result, const Outcome& outcome, int earlier_runs) const;

  // The command line that repeats a failed case.
  virtual std::string repeat_command(const CaseSpec& spec, const Case& failed,
                                     const Device& device) const {
    return repeat_by_config(spec, failed, device);
  }

  // Why it cannot be started.
  virtual std::optional<Diagnosis> defect() const { return {}; }

  // Returns at once, so that several can start together.
  virtual std::unique_ptr<Runner> start(Start how) const = 0;

  // The program and arguments that run one request with no harness at the other end. Empty for a
  // command.
  virtual std::vector<std::string> exec_command(DeviceKind /*device*/,
                                                const Request& /*request*/) const {
    return {};
  }

  // The place in its source of each stack, which is a list of offsets. The answer may end early.
  virtual std::vector<SourceLine> source_lines(const std::vector<std::string>& /*stacks*/) const {
    return {};
  }
};

// By the name that their cases have.
using Targets = std::map<std::string, std::shared_ptr<const Target>>;

}  // namespace harness
