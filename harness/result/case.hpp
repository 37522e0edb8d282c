// One case of a result: what was asked for and what came of it. See docs/reference.md.
// An empty string, an empty container or a zero means "not recorded".
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "base/value.hpp"
#include "result/mode.hpp"

namespace harness {

enum class Cache { cold, warm };
constexpr auto names_of(Cache) { return std::array{"cold", "warm"}; }

// Whether a launch is timed on an idle card, or on one that has settled under the workload.
enum class Load { burst, sustained };
constexpr auto names_of(Load) { return std::array{"burst", "sustained"}; }

enum class Status { ok, skipped, wrong_result, error, crashed, timeout, findings, not_checked };
constexpr auto names_of(Status) {
  return std::array{"ok",      "skipped", "wrong_result", "error",
                    "crashed", "timeout", "findings",     "not_checked"};
}
constexpr bool is_failure(Status status) {
  return status != Status::ok && status != Status::skipped;
}

// Ours, from the least inclusive to the most; only release 0.2.0 stored `blend`. Then NVBench's
// mean, its samples from --jsonbin, and Google Benchmark's.
enum class Timer { cupti, events, blend, wall, nvbench, nvbench_samples, gbench };
constexpr auto names_of(Timer) {
  return std::array{"cupti", "events", "blend", "wall", "nvbench", "nvbench_samples", "gbench"};
}
constexpr bool is_open(Timer) { return true; }

using Run = std::vector<double>;  // one process's raw samples, in ns
using Runs = std::vector<Run>;
using Interval = std::array<double, 2>;

inline constexpr const char* kHostNs = "host_ns";      // inside the launch function
inline constexpr const char* kDeviceNs = "device_ns";  // with a kernel or a copy running
inline constexpr const char* kClockMhz = "sm_clock_mhz";
inline constexpr const char* kPowerW = "power_w";
inline constexpr const char* kEnergyJ = "energy_j";

struct Timing {
  Timer timer = Timer::wall;  // the one shown
  double time_ns = 0;
  std::optional<Interval> ci95_ns;  // needs two runs
  std::map<Timer, Runs> runs;
  std::map<Timer, double> tick_ns;  // the step of each of the GPU's timers, as measured
  std::vector<int> sm_clock_mhz;    // counted beside each run's samples
  int scaled_to_mhz = 0;  // the clock to which release 0.2.0 brought `time_ns`; the runs are raw
  double clock_margin =
      0;  // the share by which an unseen step of the clock may have moved the time
  // Other figures of one launch, with a value for each run. A name ends with its unit.
  std::map<std::string, std::vector<double>> series;
  // Indices of the runs during which the GPU was throttled or shared, and how.
  std::vector<int> disturbed_runs;
  std::vector<std::string> disturbances;
};

inline int run_count(const Timing& timing) {
  return static_cast<int>(timing.runs.at(timing.timer).size());
}

// Declared by the plugin, per launch.
struct Work {
  double bytes = 0;
  double items = 0;
  double flops = 0;
};

struct Diagnosis {
  std::string code;
  std::string message;
  std::string remedy;
  bool operator==(const Diagnosis&) const = default;
};

// What holds a kernel back, by its hardware counters.
struct Bottleneck {
  std::string bound;  // a unit of the GPU, "latency" or "too_little_work"
  double share = 0;   // of that unit's peak, or else of the busiest unit's
  Diagnosis cause;
};

// One kernel with one geometry, over one launch of the workload. A command's is over a whole run,
// and has the largest of its geometries.
struct Kernel {
  std::string name;  // demangled
  std::int64_t calls = 0;
  double total_ns = 0;
  double min_ns = 0;
  double max_ns = 0;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  int registers = 0;
  std::int64_t local_bytes = 0;   // per thread: spills and stack
  std::int64_t shared_bytes = 0;  // per block: static and dynamic
  double occupancy = 0;           // theoretical, from 0 to 1
  std::string code_hash{};        // of its machine code
  std::vector<double> run_ns{};   // its total time in each run
  std::string range{};            // the NVTX range that a command launched it in

  // What its code holds, by class ("fp32") and by operation ("FFMA").
  std::map<std::string, std::int64_t> instructions{};
  std::map<std::string, std::int64_t> opcodes{};
  std::string architecture{};  // "sm_90", in `code` mode
  std::map<std::string, double> counters{};
  std::optional<Bottleneck> bottleneck{};
  std::vector<double> run_calls{};  // a program's calls of it in each run
};

inline double instruction_count(const Kernel& kernel) {
  double count = 0;
  for (const auto& entry : kernel.instructions) count += static_cast<double>(entry.second);
  return count;
}

// The blocks in a grid, or the threads in a block.
constexpr double volume_of(const std::array<std::int64_t, 3>& shape) {
  return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) *
         static_cast<double>(shape[2]);
}

struct Startup {
  double context_ns = 0;
  double load_ns = 0;  // the plugin's dlopen
  double setup_ns = 0;
  double jit_ns = 0;       // in `profile` mode, with a cold cache
  double jit_warm_ns = 0;  // in `profile` mode only
  double first_launch_ns = 0;
  double steady_launch_ns = 0;
};

// Copies in one direction, calls of one API function, or unified-memory events of one kind.
struct Activity {
  std::string name;
  std::int64_t count = 0;
  double total_ns = 0;
  std::int64_t bytes = 0;
  std::vector<double> run_ns{};  // of a program's copies, in each run
};

// One steady launch, or one run of a command.
struct Profile {
  std::vector<Activity> copies;
  std::vector<Activity> api_calls;
  std::vector<Activity> unified_memory;
  std::string timeline;  // a file beside the result
};

// All of a sanitizer's records that have one cause. Kind, function, file, line and buffer identify
// it across runs and toolkits.
struct Finding {
  std::string kind;
  std::string message;
  std::string function;  // the kernel, or the host function
  std::string file;      // without its folder
  int line = 0;
  std::string offset;  // in the function, where there is no line
  std::string buffer;
  std::int64_t count = 0;
  bool operator==(const Finding&) const = default;
};

// "twice at twice.cu:5", or "twice+0x80" without line information.
std::string place_of(const Finding& finding);

// What makes a case the same case in another result.
struct CaseId {
  std::string plugin;
  Params params;
  Variables env;
  Cache cache = Cache::cold;
  Load load = Load::burst;
  Mode mode = Mode::timing;
};

// Equal for equal ids, however their numbers were written.
std::string key_of(const CaseId& id);

// Tells the cases of one result apart.
std::string key_of(const CaseId& id, int device);

// "mtgp blocks=64 variant=tuned CUDA_X=1", with a warm cache or a sustained load, and no mode.
std::string to_text(const CaseId& id);

// The case that differs only in having the baseline's values.
CaseId twin_of(CaseId id, const Params& baseline);

// What is left of a case without some of its parameters.
CaseId without(CaseId id, const std::vector<std::string>& names);

// Of the build that a case ran, where the harness compiled it.
struct Compilation {
  double total_ns = 0;
  bool cached = false;  // an earlier job spent that time
};

// A failure that was not the case's own, after which the step was taken again.
struct Retry {
  std::string phase;
  std::string failure;  // its diagnosis's code
  std::string reason;   // why the case was not to blame
};

// Of a timed case, over all its runs.
struct LaunchCounts {
  std::int64_t made = 0;     // with decoys and trials
  std::int64_t checked = 0;  // those whose answer was found right, every timed one among them
};

// What a program's figures cover: all the work of an execution, unless a member narrows it.
struct Scope {
  std::string range{};    // only what was launched inside this NVTX range
  std::string kernel{};   // only the kernels whose names this regular expression matches
  bool profiler = false;  // only what was launched between cudaProfilerStart and cudaProfilerStop
  bool operator==(const Scope&) const = default;
};

struct Case : CaseId {
  int device = 0;  // indexes Environment::devices
  Status status = Status::ok;
  bool verified = false;
  std::vector<std::string> followed;  // the inputs whose late change the launch answered
  std::vector<std::string> prepared;  // those that the set-up or a first launch kept something of
  std::optional<LaunchCounts> launches;
  std::vector<Retry> retries;
  Params baseline;                       // the values that this case's twin has
  std::vector<std::string> mode_params;  // the parameters that this mode replaced
  std::vector<std::string> command;      // what ran, where that is no plugin
  // Set where a run is one execution of a program. The GPU's time is then the sum of its kernels'
  // and copies'. Otherwise the figures are of one launch.
  std::optional<Scope> scope;
  std::vector<std::string> best;  // the parameters in which it differs from its rivals
  int finalist = 0;  // 1 for the case that the job chose and 2 for the next; their runs are fresh
  Variables files;   // the hash of each file parameter's file
  std::optional<Compilation> compilation;
  Params metrics;
  std::map<std::string, double> worst_error;  // the largest |actual - expected| of each comparison
  Work work;
  std::int64_t peak_device_bytes = 0;  // the most that it held at once, without the harness's own
  std::optional<Timing> timing;
  std::string output_digest;  // only where every checked launch gave the same bits
  std::vector<Kernel> kernels;
  std::optional<Startup> startup;
  std::optional<Profile> profile;
  std::vector<Finding> findings;
  std::vector<Finding> handled_api_errors;  // these do not fail the case
  std::int64_t suppressed = 0;              // findings that the config calls harmless
  std::vector<Diagnosis> diagnoses;         // a failure's or a skip's cause comes first
  std::string phase;                        // of a failure
  std::vector<std::string> backtrace;
  std::string output;  // the end of what a failed worker printed
  std::string repeat;  // the command that repeats a failure
};

// The diagnosis of a time that the hardware cannot reach. Reports show no throughput beside it.
inline constexpr const char* kImpossibleThroughput = "impossible_throughput";

// The diagnosis of a right answer, where the timed launches were not shown to do the work for it.
inline constexpr const char* kWorkNotProved = "work_not_proved";

// The declared "bytes", "items" and "flops" per second. None without a time that is possible.
std::map<std::string, double> rates_of(const Case& result);

// Whether two commands differ in more than the folders of the files that they name.
bool arguments_differ(const Case& a, const Case& b);

bool has_diagnosis(const Case& result, std::string_view code);

}  // namespace harness
