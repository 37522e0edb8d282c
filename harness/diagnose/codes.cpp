#include "diagnose/codes.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace harness {
namespace {

using enum Status;

constexpr Code kCodes[] = {
    {"skipped", skipped, ""},

    {"wrong_result", wrong_result,
     "Start from the first wrong element. If it moves between runs, try --mode "
     "racecheck,initcheck."},
    {"never_written", wrong_result,
     "Check that the launch covers every element, and that it writes to this buffer."},
    {"overflow", wrong_result, "Keep counts and indices in 64 bits."},
    {"input_changed", wrong_result,
     "Stop writing to it, or declare it with ctx.inout (inplace= in Python) so that it is restored "
     "before each launch."},
    {"unexpected_output", wrong_result, "The program's last output shows what it printed instead."},
    {"out_of_bounds", wrong_result,
     "Check the index against the size; --mode memcheck gives the line."},

    {"exception", error, "The plugin, the SDK or a library threw this: change what it names."},
    {"cuda_error", error, "--mode memcheck names the call or the kernel that failed."},
    {"launch_limit", error, ""},
    {"illegal_address", error, "--mode memcheck gives the kernel, the line and the buffer."},
    {"device_assert", error, "The worker's output, or --mode memcheck, gives the place."},
    {"wrong_architecture", error, ""},
    {"ptx_too_new", error, ""},
    {"driver_too_old", error, "Update the driver, or build with an older toolkit."},
    {"out_of_memory", error, "Use a smaller size, or a device with more memory free."},
    {"no_gpu_work", error,
     "Check that the workload reaches its launch for these parameters. --device cpu times work on "
     "the CPU."},
    {"command_failed", error, "The program's last output may say why."},
    {"nothing_selected", error, ""},
    {"compile_error", error,
     "Leave this combination out of defines, or make the source fit for it."},
    {"plugin_load", error, ""},
    {"tool_attached", error,
     "Times taken under another tool are not stored. Run without it, or give it `harness exec`."},

    {"segfault", crashed,
     "The backtrace shows where. On a GPU, data() is a device pointer: host code reads host()."},
    {"arithmetic", crashed, "The backtrace shows where. Look for a size or a count that is 0."},
    {"aborted", crashed, "The worker's output and the backtrace show where."},
    {"killed", crashed,
     "The usual cause is the kernel's out-of-memory killer: try a smaller size."},
    {"command_crashed", crashed, "--mode memcheck or a debugger shows where."},
    {"exited", crashed,
     "A plugin must throw to fail, and leave the process and its descriptors alone."},

    {"timeout", timeout,
     "If it needs longer, raise timeout_s or --timeout. Otherwise look for a loop that never "
     "ends."},
    {"watchdog", timeout, ""},
    {"checker_slowdown", timeout,
     "Give this mode a smaller size under mode_params, or raise timeout_s."},

    {"memory_error", findings, "Check the index against the size at that line."},
    {"race", findings, "Put __syncthreads() between the two accesses, or make them atomic."},
    {"uninitialised", findings, "Write the memory before reading it."},
    {"bad_barrier", findings, "Every thread that a barrier names must reach it."},
    {"leak", findings, "Free what is allocated, or allocate once in the set-up with ctx.scratch."},
    {"checker_finding", findings, "The checker's manual explains this kind of report."},

    {"checker_missing", not_checked, ""},
    {"checker_failed", not_checked, "`harness doctor` tests the checker on a planted overrun."},
    {"checker_blind", not_checked, "Give this mode the buffer in device memory, with mode_params."},
    {"no_machine_code", not_checked, ""},
    {"counters_denied", not_checked,
     "Run as root, or in a container with CAP_SYS_ADMIN. Or load the nvidia module with "
     "NVreg_RestrictProfilingToAdminUsers=0."},
    {"counters_busy", not_checked,
     "Wait for the other profiler to end. If it is DCGM, run `dcgmi profile --pause` first."},
    {"counters_unavailable", not_checked, ""},

    {"intermittent", ok,
     "Look for races and uninitialised memory, with --mode racecheck,initcheck."},
    {"order_dependent", ok,
     "Look for state that outlives a case, such as statics, and for races or uninitialised "
     "memory."},
    {"no_line_info", ok, "Build with -lineinfo (nvcc) and -g, as harness_add_plugin does."},
    {"report_cut_off", ok, "Fix what is listed and run again."},
    {"not_verified", ok,
     "Give the workload a .check (ref= in Python), or the command an `expect`, that a wrong answer "
     "would fail."},
    {kWorkNotProved, ok, ""},
    {"jit", ok, ""},
    {"slow_start", ok, "--mode profile shows the start-up in parts."},
    {"long_kernel", ok, ""},
    {kImpossibleThroughput, ok,
     "The compiler may have removed the work: make the output depend on every step. Or the "
     "declared "
     "count is too high."},
    {"noisy", ok, "Raise --budget for more runs, or accept a wider --precision."},
    {"disturbed", ok, "Run again when the GPU is cool and idle."},
    {"power_capped", ok, "--load sustained times it once the card has settled at that limit."},
    {"late_threads", ok, "Join a launch's threads before it returns."},
    {"other_stream", ok,
     "Make other streams wait for the given one, and it for them, with events; then events can "
     "time it."},
    {"no_cupti", ok, "Install the toolkit's CUPTI, or add its folder to LD_LIBRARY_PATH."},
    {"wall_only", ok, ""},
    {"partial_trace", ok,
     "Wait for each process that uses CUDA, do not end it by exec or SIGKILL, and turn off any "
     "profiler of its own. In Python, call close() and join() on a Pool."},
    {"old_cupti", ok, "Add the folder of a newer toolkit's CUPTI to LD_LIBRARY_PATH."},
    {"first_run_differs", ok,
     "If the first run made something that the others reuse, remove it in the command, or time "
     "one run with --once."},
    {"killed_background", ok, "Make the program wait for them, as a shell's `wait` does."},
    {"one_long_call", ok,
     "If that call warms up or waits for a peer, leave it out with --range or cudaProfilerStart."},
    {"unfinished", ok, "Run the same command with --resume."},
};

}  // namespace

std::span<const Code> all_codes() { return kCodes; }

const Code& code_named(std::string_view name) {
  for (const Code& code : kCodes) {
    if (code.name == name) return code;
  }
  throw std::out_of_range(fmt::format("no diagnosis is called {}", name));
}

Diagnosis diagnose(std::string_view code, std::string message, std::string_view advice) {
  const std::string_view remedy = code_named(code).remedy;
  return {std::string(code), std::move(message),
          fmt::format("{}{}{}", advice, advice.empty() || remedy.empty() ? "" : " ", remedy)};
}

void conclude(Case& result, Diagnosis cause) {
  result.status = code_named(cause.code).status;
  result.diagnoses.insert(result.diagnoses.begin(), std::move(cause));
  result.timing.reset();
  result.profile.reset();
  result.output_digest.clear();
  result.worst_error.clear();
  result.verified = false;
}

}  // namespace harness
