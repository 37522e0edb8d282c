// What the harness and a worker say to each other: one line of JSON at a time, on a socket.
#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/plugin_info.hpp"

namespace harness {

// The descriptor on which a worker finds the channel.
inline constexpr int kChannelFd = 3;
// The exit status of a worker whose plugin closed that descriptor.
inline constexpr int kChannelLostStatus = 86;
// Makes a worker say where it is stuck, and end.
inline constexpr int kWhereSignal = SIGQUIT;

// What a worker that serves cases is for. `plain` has no tracing, guard bands or helper kernels.
enum class Purpose { timing, profile, plain };
constexpr auto names_of(Purpose) { return std::array{"timing", "profile", "plain"}; }

enum class Phase { load, context, setup, first_launch, check, timing, last_check, teardown };
constexpr auto names_of(Phase) {
  return std::array{"load",  "context", "set-up",     "first launch",
                    "check", "timing",  "last check", "tear-down"};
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
  deadline
};
constexpr auto names_of(Fault) {
  return std::array{"error",       "load",          "no_memory", "wrong_result", "never_written",
                    "wrapped",     "input_changed", "guard",     "watchdog",     "leak",
                    "no_gpu_work", "other_tool",    "signal",    "exited",       "deadline"};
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
};

// How a case must be timed. Its first run finds out, and the later ones are told.
struct Plan {
  double launch_ns = 0;
  bool blocks = false;           // the launch waits for the device, or runs on the CPU
  bool escapes = false;          // some work is not ordered with the launch's stream
  bool first_is_steady = false;  // so slow that a process's first launch serves as its sample
  bool one_queue = false;        // all its work is queued in the launch's stream, and in no graph
  std::int64_t operations = 0;   // kernels and copies in one launch; 0 when not traced
  std::map<Timer, int> samples_wanted{};  // in a run; the harness adds it after the first
};

struct Request {
  Params params;
  Cache cache = Cache::cold;
  bool poison = true;
  bool measure = false;  // otherwise: one observed, checked launch
  double watchdog_s = 0;
  std::optional<Plan> plan;
  std::string checked_digest;  // of an output that has passed the plugin's check
};

struct BufferRange {
  std::string name;
  std::int64_t address = 0;
  std::int64_t bytes = 0;
};

// What a check that ran made of the output.
struct Verification {
  bool verified = false;
  std::string doubt;  // why a check that passed proves nothing
  Params metrics;
};

struct Outcome {
  std::string skipped;  // the reason
  std::optional<Verification> verification;
  std::vector<std::string> digests;  // of each checked launch
  Work work;
  std::optional<Plan> plan;
  std::map<Timer, Run> samples;
  int sm_clock_mhz = 0;  // just after the last sample
  std::vector<Kernel> kernels;
  Startup startup;
  std::optional<Profile> profile;  // `timeline` holds the file's text
  std::vector<Library> libraries;  // those not reported before
};

struct Ready {
  std::string tool;      // the checker or profiler that is inside the process
  std::string no_cupti;  // why there is no tracing, on a GPU
};

struct Survey {
  bool has_driver = false;
  std::string error;  // of a driver that is there
  Driver driver;
  std::string runtime;  // the worker's own
  std::vector<Device> gpus;
  bool exclusive = false;  // some GPU takes one process at a time
};

// The state of a GPU, through NVML.
struct Reading {
  std::vector<std::string> throttled;
  int processes = 0;
};

// A place in a plugin's host code.
struct SourceLine {
  std::string function;
  std::string file;  // without its folder; empty where there is no line information
  int line = 0;
};

// From a worker. One member is set.
struct Message {
  int pid = 0;
  std::optional<Phase> phase;
  std::optional<Survey> survey;
  std::optional<Reading> reading;
  std::optional<PluginInfo> plugin;
  std::optional<Ready> ready;
  std::optional<std::vector<BufferRange>> buffers;
  std::optional<SourceLine> source;
  std::optional<Outcome> outcome;
  std::optional<Failure> failure;
};

// Lines have no line end. Parsing throws JobError.
std::string to_line(const Message& message);
std::string to_line(const Request& request);
Message parse_message(std::string_view line);
Request parse_request(std::string_view line);

// Plugins as `harness list --json` prints them.
std::string plugins_json(const std::vector<PluginInfo>& plugins);

}  // namespace harness
