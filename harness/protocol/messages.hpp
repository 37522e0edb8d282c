// What the harness and a worker say to each other: one line of JSON at a time, on a socket.
#pragma once

#include <algorithm>
#include <csignal>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/process/channel_fd.hpp"
#include "config/plugin_info.hpp"
#include "protocol/verification.hpp"

namespace harness {

// The exit status of a worker whose plugin closed `kChannelFd`.
inline constexpr int kChannelLostStatus = 86;
// Makes a worker say where it is stuck, and end.
inline constexpr int kWhereSignal = SIGQUIT;

enum class Phase {
  load,
  context,
  setup,
  first_launch,
  check,
  second_launch,
  scratch_trial,  // a launch without what an earlier one left in scratch
  proof,          // the check, on outputs that the harness has spoiled
  other_values,   // launches on other inputs than the true ones
  timing,
  last_check,
  teardown,
  command  // all of its run
};
constexpr auto names_of(Phase) {
  return std::array{"load",
                    "context",
                    "set-up",
                    "first launch",
                    "check",
                    "second launch",
                    "launch on restored scratch",
                    "proof",
                    "launch on other inputs",
                    "timing",
                    "last check",
                    "tear-down",
                    "the command"};
}

enum class Fault {
  error,  // an exception, or a failing CUDA call, named in the message
  load,
  no_memory,
  wrong_result,
  never_written,
  wrapped,
  input_changed,
  guard,
  watchdog,
  leak,
  no_gpu_work,
  other_tool,
  signal,
  exited,
  deadline,
  command_failed,
  command_crashed,
  unexpected_output,
  nothing_selected
};
constexpr auto names_of(Fault) {
  return std::array{"error",           "load",
                    "no_memory",       "wrong_result",
                    "never_written",   "wrapped",
                    "input_changed",   "guard",
                    "watchdog",        "leak",
                    "no_gpu_work",     "other_tool",
                    "signal",          "exited",
                    "deadline",        "command_failed",
                    "command_crashed", "unexpected_output",
                    "nothing_selected"};
}

// A launch that the driver refused, beside the limits that it was held to.
struct RefusedLaunch {
  std::string kernel;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::int64_t shared_bytes = 0;
  std::array<std::int64_t, 3> max_grid{};
  std::array<std::int64_t, 3> max_block{};
  std::int64_t max_threads = 0;
  std::int64_t max_shared_bytes = 0;  // without opting in to more
};

// Thrown inside a worker, sent as its last message, or made by the harness when none comes.
struct Failure {
  Fault fault = Fault::error;
  std::string message{};
  Phase phase = Phase::load;
  int signal = 0;
  std::vector<std::string> backtrace{};
  std::optional<RefusedLaunch> launch{};
  std::string kernel{};  // the longest, for a watchdog; empty when only the launch was timed
  double kernel_ns = 0;  // or else how long the phase had lasted
  std::int64_t leaked_bytes = 0;  // by one launch
  std::string output{};
  bool after_right_launches = false;  // of the same set-up
  int thread = 0;                     // that got the signal
  bool handled = false;  // a command was told of the error, so it matters only if the command fails
};

inline bool is_wrong_result(const Failure& failure) {
  return failure.fault == Fault::wrong_result || failure.fault == Fault::never_written ||
         failure.fault == Fault::wrapped;
}

// How a case must be timed. Its first run finds out, and the later ones are told.
struct Plan {
  double launch_ns = 0;
  bool wall_only = false;        // the launch waits for the device, or runs on the CPU
  bool escapes = false;          // some work is not ordered with the launch's stream
  bool first_is_steady = false;  // so slow that a process's first launch serves as its sample
  bool one_queue = false;        // all its work is queued in the launch's stream, and in no graph
  bool untraced = false;         // its samples must follow each other closely
  std::int64_t operations = 0;   // kernels and copies in one launch; 0 when not traced
  double allowance_ns = 0;       // what launching and waiting may cost before the host matters
  // The harness adds these after the first run.
  std::optional<Timer> shown{};
  int samples_wanted = 0;  // of that timer, in a run
};

enum class Step {
  once,         // a checked launch, for a sanitizer or a debugger
  profile,      // a first launch and a steady one, both traced
  first_check,  // the first launches, and the proof that their check could have failed
  vary,         // a late change of some inputs
  measure,      // one run
  count,        // a launch for each pass over the hardware counters
};
constexpr auto names_of(Step) {
  return std::array{"once", "profile", "first_check", "vary", "measure", "count"};
}

struct Request {
  Step step = Step::once;
  Params params;
  Cache cache = Cache::cold;
  Load load = Load::burst;
  bool poison = true;
  bool second_launch = false;  // for `once`
  double watchdog_s = 0;
  std::optional<Plan> plan;
  std::vector<std::string> vary;  // the inputs of that step
  VerificationState state;
};

struct BufferRange {
  std::string name;
  std::int64_t address = 0;
  std::int64_t bytes = 0;
  bool unfilled_on_host = false;  // pinned or managed, and neither an input nor in place
};

// What a check that ran made of the output.
struct Verification {
  std::string doubt;  // why it proves nothing, though it passed
  Params metrics;
  std::map<std::string, double> worst_error;
};

inline void keep_worst(std::map<std::string, double>& worst,
                       const std::map<std::string, double>& more) {
  for (const auto& [name, error] : more) worst[name] = std::max(worst[name], error);
}

struct Outcome {
  std::string skipped;  // the reason
  std::optional<Verification> verification;
  VerificationState state;
  std::optional<LateChange> late_change;
  Work work;
  std::optional<Plan> plan;
  std::map<Timer, Run> samples;
  std::map<Timer, double> tick_ns;
  std::map<std::string, Run> series;  // what else was read beside the samples
  std::vector<Kernel> kernels;
  std::map<std::string, Run> kernel_ns;  // in each traced sample, by `launch_key_of`
  std::optional<Diagnosis> no_counters;  // why they could not be read
  Startup startup;
  std::optional<Profile> profile;  // `timeline` holds the file's text
  std::vector<Library> libraries;  // those not reported before
  std::vector<int> left_threads;   // that the case started and did not end
  bool needs_new_worker = false;   // it left something behind that could move another case's time
  std::int64_t peak_device_bytes = 0;
  // Of a command.
  Scope scope;
  std::vector<Finding> handled_api_errors;
  std::vector<Diagnosis> notes;
};

struct Ready {
  std::string tool;      // the sanitizer or profiler that is inside the process
  std::string no_cupti;  // why there is no tracing, on a GPU
};

struct Survey {
  bool has_driver = false;
  std::string error;  // of a driver that is there
  Driver driver;
  std::string runtime;  // the worker's own
  std::vector<Device> gpus;
  bool exclusive = false;  // some GPU takes one process at a time
  std::string cupti{};     // the file that the loader finds
};

// Tells every worker of a job to trace with that file, whatever libraries its side brings.
inline constexpr const char* kCuptiVariable = "HARNESS_CUPTI";

inline constexpr const char* kPowerCap = "power cap";

// The state of a GPU, through NVML.
struct Reading {
  std::vector<std::string> throttled;
  int processes = 0;
  bool own_power_cap = false;  // set by the harness, for a cap that ended with the case's work
};

// A place in a plugin's host code.
struct SourceLine {
  std::string function;
  std::string file;  // without its folder; empty where there is no line information
  int line = 0;
};

// A worker's first message.
struct Hello {
  int pid = 0;
};

// From a worker.
using Message = std::variant<Hello, Phase, Survey, Reading, PluginInfo, Ready,
                             std::vector<BufferRange>, SourceLine, Outcome, Failure>;

// What was asked of a worker or a command, or how it failed.
template <class T>
using Answer = std::expected<T, Failure>;

template <class T>
std::optional<Failure> failure_of(const Answer<T>& answer) {
  return answer ? std::nullopt : std::optional(answer.error());
}

// Of a command, or of one of its processes. A failed one may still have a trace.
struct Traced {
  std::optional<Outcome> outcome;
  std::optional<Failure> failure;
};

// Lines have no line end. Parsing throws JobError.
std::string to_line(const Message& message);
std::string to_line(const Request& request);
std::string to_line(const Traced& traced);
Traced parse_traced(std::string_view line);
Message parse_message(std::string_view line);
Request parse_request(std::string_view line);

// Plugins as `harness list --json` prints them.
std::string plugins_json(const std::vector<PluginInfo>& plugins);

}  // namespace harness
