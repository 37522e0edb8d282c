#include "diagnose/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/units.hpp"
#include "diagnose/codes.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

// "IllegalAddress" from text that holds cudaErrorIllegalAddress, as the SDK's and Thrust's do.
std::string cuda_error_in(const std::string& text) {
  constexpr std::string_view kPrefix = "cudaError";
  const std::size_t at = text.find(kPrefix);
  if (at == std::string::npos) return {};
  const auto name = text.begin() + static_cast<std::ptrdiff_t>(at + kPrefix.size());
  return {name,
          std::find_if_not(name, text.end(), [](unsigned char c) { return std::isalnum(c); })};
}

bool expects_nan(const std::string& text) {
  return text.contains("nan, expected nan") || text.contains("nan, expected -nan");
}

std::optional<Diagnosis> passed_limit(const RefusedLaunch& launch) {
  const std::string kernel = launch.kernel.empty() ? "a kernel" : short_name(launch.kernel);
  const auto over = [&](const std::string& asked, std::int64_t limit, const std::string& advice) {
    return diagnose(
        "launch_limit",
        fmt::format("{} was launched with {}, and this GPU allows {}", kernel, asked, limit),
        advice);
  };
  const std::int64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  if (threads > launch.max_threads) {
    return over(fmt::format("{} threads in a block", threads), launch.max_threads,
                fmt::format("Use {} threads or fewer, in more blocks.", launch.max_threads));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const char letter = "xyz"[axis];
    if (launch.grid[axis] == 0 || launch.block[axis] == 0) {
      return diagnose("launch_limit", kernel + " was launched with an empty grid or block",
                      "Round the number of blocks up, as harness::blocks_for does.");
    }
    if (launch.block[axis] > launch.max_block[axis]) {
      return over(fmt::format("a block of {} in {}", launch.block[axis], letter),
                  launch.max_block[axis], "Put the long side of the block in x.");
    }
    if (launch.grid[axis] > launch.max_grid[axis]) {
      return over(fmt::format("a grid of {} in {}", launch.grid[axis], letter),
                  launch.max_grid[axis],
                  "Put the long side of the grid in x, or use a grid-stride loop.");
    }
  }
  if (launch.shared_bytes <= launch.max_shared_bytes) return std::nullopt;
  return over(fmt::format("{} bytes of shared memory", launch.shared_bytes),
              launch.max_shared_bytes,
              "Use less, or opt in with cudaFuncAttributeMaxDynamicSharedMemorySize.");
}

Diagnosis watchdog(const Failure& failure, const DiagnosisContext& context) {
  const std::string message =
      failure.kernel.empty()
          ? fmt::format(
                "a launch took {}, over the watchdog's {} s (single kernels were not traced)",
                time_text(failure.kernel_ns), context.watchdog_s)
          : fmt::format("the kernel {} ran for {}, and a watchdog of {} s would have killed it",
                        short_name(failure.kernel), time_text(failure.kernel_ns),
                        context.watchdog_s);
  if (traits_of(context.mode).sanitizer) {
    return diagnose("checker_slowdown",
                    message + ", under a checker that slows kernels 10 to 100 times");
  }
  return diagnose("watchdog", message,
                  slicing_advice(failure.kernel_ns, context.watchdog_s, context));
}

// A real watchdog gives error 702, though users also see 719 and 999.
std::optional<Diagnosis> killed_by_display(const std::string& error, const Failure& failure,
                                           const DiagnosisContext& context) {
  const bool likely = context.device.watchdog && failure.kernel_ns >= kDisplayWatchdogS * 0.9e9 &&
                      (error == "LaunchFailure" || error == "Unknown");
  if (error != "LaunchTimeout" && !likely) return std::nullopt;
  const std::string message =
      fmt::format("the display's watchdog killed a kernel after about {} (cudaError{})",
                  time_text(failure.kernel_ns), error);
  if (traits_of(context.mode).sanitizer) {
    return diagnose("checker_slowdown",
                    message + ", under a checker that slows kernels 10 to 100 times");
  }
  return diagnose("watchdog", message,
                  slicing_advice(std::max(failure.kernel_ns, kDisplayWatchdogS * 1e9),
                                 kDisplayWatchdogS, context));
}

Diagnosis cuda_failure(const std::string& error, const std::string& message, const Failure& failure,
                       const DiagnosisContext& context) {
  const auto among = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), error) != names.end();
  };
  if (auto killed = killed_by_display(error, failure, context)) return *killed;
  if (among({"NoKernelImageForDevice"})) return diagnose_code("wrong_architecture", context);
  if (among({"UnsupportedPtxVersion"})) return diagnose_code("ptx_too_new", context);
  if (among({"InsufficientDriver"})) return diagnose("driver_too_old", message);
  // CUDA 12 says InvalidConfiguration where 13 says InvalidValue.
  if (failure.launch) {
    if (auto limit = passed_limit(*failure.launch)) return *limit;
  }
  if (among({"LaunchOutOfResources"})) {
    return diagnose("launch_limit", message + ": the block needs more registers than there are",
                    "Use fewer threads in a block, or __launch_bounds__.");
  }
  if (among({"InvalidConfiguration"})) {
    return diagnose("launch_limit", message,
                    "A block has 1 to 1024 threads, and a grid is at most 65535 long in y and z.");
  }
  if (among({"IllegalAddress", "MisalignedAddress", "InvalidAddressSpace"})) {
    return diagnose("illegal_address", "a kernel used an address that it may not: " + message);
  }
  if (among({"Assert", "LaunchFailure", "IllegalInstruction"})) {
    return diagnose("device_assert",
                    "a kernel stopped at an assert, a trap or a fault: " + message);
  }
  if (!among({"MemoryAllocation"})) return diagnose("cuda_error", message);
  if (failure.leaked_bytes <= 0) return diagnose("out_of_memory", message);
  return diagnose("out_of_memory",
                  fmt::format("{}, after this launch had allocated {} and not freed it", message,
                              bytes_text(static_cast<double>(failure.leaked_bytes))),
                  "Look for a leak in a loop.");
}

Diagnosis crash(const Failure& failure, const DiagnosisContext& context) {
  const std::string place = failure.backtrace.empty() ? "" : ", in " + failure.backtrace[0];
  switch (failure.signal) {
    case SIGSEGV:
    case SIGBUS:
      return diagnose("segfault", fmt::format("host code used an address that it may not (SIG{}){}",
                                              sigabbrev_np(failure.signal), place));
    case SIGFPE:
      return diagnose("arithmetic", "host code divided an integer by zero (SIGFPE)" + place);
    case SIGKILL:
      return diagnose("killed", "something outside the harness killed the worker (SIGKILL)");
    default:
      break;
  }
  // A Thrust destructor aborts when it finds the context spoiled, and says why.
  if (const std::string error = cuda_error_in(failure.output); !error.empty()) {
    return cuda_failure(error, "cudaError" + error, failure, context);
  }
  const char* name = sigabbrev_np(failure.signal);
  return diagnose("aborted",
                  fmt::format("the worker ended on SIG{}", name == nullptr ? "?" : name));
}

}  // namespace

Diagnosis explain(const Failure& failure, const DiagnosisContext& context) {
  const std::string& message = failure.message;
  switch (failure.fault) {
    case Fault::error:
      break;
    case Fault::load:
      return diagnose("plugin_load", "the plugin was found, but " + message);
    case Fault::no_memory:
      return diagnose("out_of_memory", message);
    case Fault::wrong_result:
      return diagnose("wrong_result", message,
                      expects_nan(message)
                          ? "If NaNs are the right answer, compare with check.equal_nan."
                          : "");
    case Fault::never_written:
      return diagnose("never_written", message);
    case Fault::wrapped:
      return diagnose("overflow", message + ". That is the expected value cut to 32 bits");
    case Fault::input_changed:
      return diagnose("input_changed", message);
    case Fault::guard:
      return diagnose("out_of_bounds", message);
    case Fault::watchdog:
      return watchdog(failure, context);
    case Fault::leak:
      return diagnose("leak", fmt::format("device memory grows by {} ({} bytes) with each launch",
                                          bytes_text(static_cast<double>(failure.leaked_bytes)),
                                          failure.leaked_bytes));
    case Fault::no_gpu_work:
      return diagnose("no_gpu_work", message);
    case Fault::other_tool:
      return diagnose("tool_attached", message);
    case Fault::signal:
      return crash(failure, context);
    case Fault::exited:
      return diagnose("exited", message);
    case Fault::command_failed:
    case Fault::command_crashed:
    case Fault::unexpected_output:
    case Fault::nothing_selected:
      return diagnose(name_of(failure.fault), message);
    case Fault::deadline: {
      const std::string late = fmt::format("the case was stopped at its deadline of {} s, in {}",
                                           context.deadline_s, name_of(failure.phase));
      if (!traits_of(context.mode).sanitizer) return diagnose("timeout", late);
      return diagnose("checker_slowdown",
                      late + ", under a checker that slows code 10 to 100 times");
    }
  }
  if (const std::string error = cuda_error_in(message); !error.empty()) {
    return cuda_failure(error, message, failure, context);
  }
  return diagnose(message == "std::bad_alloc" ? "out_of_memory" : "exception", message);
}

}  // namespace harness
