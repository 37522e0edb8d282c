#include "diagnose/notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.hpp"
#include "diagnose/codes.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

// The bounds are generous, so that only the impossible is called so.
constexpr double kLanesPerMultiprocessor = 128;
constexpr double kItemsPerLaneCycle = 4;                // bytes in a word
constexpr double kItemsPerThreadCycle = 16;             // bytes in the widest load
constexpr double kFlopsPerMultiprocessorCycle = 65536;  // above any tensor core
constexpr double kCpuItemsPerCoreSecond = 6e9 * 256;

double most_items_per_s(const Case& result, const Device& device) {
  if (device.kind == DeviceKind::cpu) return device.processors * kCpuItemsPerCoreSecond;
  double per_cycle = device.processors * kLanesPerMultiprocessor * kItemsPerLaneCycle;
  double threads = 0;
  for (const Kernel& kernel : result.kernels) {
    threads += static_cast<double>(kernel.calls) * volume_of(kernel.grid) * volume_of(kernel.block);
  }
  // Copies move items with no thread, and they declare bytes.
  if (threads > 0 && result.work.bytes == 0) {
    per_cycle = std::min(per_cycle, threads * kItemsPerThreadCycle);
  }
  return per_cycle * device.clock_mhz * 1e6;
}

std::optional<Diagnosis> impossible_throughput(const Case& result, const Device& device) {
  const double seconds = std::max(result.timing->time_ns, 1.0) / 1e9;
  const bool gpu = device.kind == DeviceKind::gpu;
  const double items_per_s = most_items_per_s(result, device);
  struct Bound {
    double declared;
    double free;  // what the cache can serve or absorb
    double per_s;
    const char* unit;
  };
  const std::array bounds{
      Bound{result.work.bytes, 2.0 * static_cast<double>(device.l2_bytes),
            gpu ? device.peak_bytes_per_s * 1.05 : items_per_s, "B/s"},
      Bound{result.work.items, 0, items_per_s, " items/s"},
      Bound{result.work.flops, 0,
            gpu ? device.processors * kFlopsPerMultiprocessorCycle * device.clock_mhz * 1e6
                : 8 * items_per_s,
            "FLOP/s"}};
  for (const Bound& bound : bounds) {
    if (bound.per_s == 0 || bound.declared <= bound.free + bound.per_s * seconds) continue;
    return diagnose(
        kImpossibleThroughput,
        fmt::format("the declared work in {} would be {}, and this device cannot pass {}",
                    time_text(seconds * 1e9), si_text(bound.declared / seconds, bound.unit),
                    si_text(bound.per_s, bound.unit)));
  }
  return std::nullopt;
}

std::optional<Diagnosis> long_kernel(const Case& result, const DiagnosisContext& context) {
  const auto longest = std::max_element(result.kernels.begin(), result.kernels.end(),
                                        [](auto& a, auto& b) { return a.max_ns < b.max_ns; });
  if (longest == result.kernels.end() || longest->max_ns <= kDisplayWatchdogS * 1e9) {
    return std::nullopt;
  }
  return diagnose(
      "long_kernel",
      fmt::format("the kernel {} runs for {}; a GPU that drives a display may kill it after {} s",
                  short_name(longest->name), time_text(longest->max_ns), kDisplayWatchdogS),
      slicing_advice(longest->max_ns, kDisplayWatchdogS, context));
}

std::optional<Diagnosis> slow_start(const Startup& startup, const DiagnosisContext& context) {
  // With the driver's cache off there are no JIT records, but a plugin with no native code can have
  // run in no other way.
  const bool own =
      context.device.kind == DeviceKind::gpu && !has_native_code(context.plugin, context.device);
  if (own || startup.jit_ns >= 50e6) {
    // CUPTI's records may cover only the driver's cache, and not the compiling.
    const double start_ns = startup.setup_ns + startup.first_launch_ns;
    const std::string cost =
        startup.jit_ns > start_ns / 2
            ? fmt::format("JIT compilation or its cache took {}", time_text(startup.jit_ns))
            : fmt::format("With JIT compilation, the set-up and the first launch took {}",
                          time_text(start_ns));
    return diagnose(
        "jit",
        fmt::format("{}. {}, which is not in the steady time",
                    own ? "the plugin has no native code for this GPU"
                        : "a library that the plugin uses compiled code at run time",
                    cost),
        own ? native_code_advice(context.device)
            : "Some libraries, the toolkit's own cuFFT among them, compile kernels as they run. "
              "The driver's "
              "cache keeps those for later processes, unless CUDA_CACHE_DISABLE is set or "
              "CUDA_CACHE_MAXSIZE is too small.");
  }
  const double once_ns = startup.first_launch_ns - startup.steady_launch_ns;
  if (startup.steady_launch_ns == 0 || once_ns < std::max(1e9, startup.steady_launch_ns)) {
    return std::nullopt;
  }
  return diagnose("slow_start", fmt::format("the first launch took {}, and later ones {}",
                                            time_text(startup.first_launch_ns),
                                            time_text(startup.steady_launch_ns)));
}

// Reading the driver's cache counts, since another machine or an emptied cache brings the stall
// back.
std::optional<Diagnosis> jit_in_command(const Startup& startup, const Device& device) {
  if (startup.jit_ns == 0) return std::nullopt;
  return diagnose(
      "jit",
      fmt::format("the program or a library had PTX and no native code for this GPU. JIT "
                  "compilation or its cache took {} in the first run",
                  time_text(startup.jit_ns)),
      native_code_advice(device));
}

std::string_view code_of(const Finding& finding) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kByPrefix{{
      {"invalid_", "memory_error"},
      {"misaligned_", "memory_error"},
      {"race", "race"},
      {"uninitialised", "uninitialised"},
      {"barrier", "bad_barrier"},
      {"leak", "leak"},
  }};
  for (const auto& [prefix, code] : kByPrefix) {
    if (finding.kind.starts_with(prefix)) return code;
  }
  return "checker_finding";
}

}  // namespace

std::vector<Diagnosis> notes_on(const Case& result, const DiagnosisContext& context) {
  std::vector<Diagnosis> notes;
  const auto add = [&](std::optional<Diagnosis> note) {
    if (note) notes.push_back(std::move(*note));
  };
  if (result.timing) add(impossible_throughput(result, context.device));
  add(long_kernel(result, context));
  if (result.startup) {
    add(result.scope ? jit_in_command(*result.startup, context.device)
                     : slow_start(*result.startup, context));
  }
  if (result.timing && !result.timing->disturbances.empty()) {
    add(diagnose("disturbed", fmt::format("runs were disturbed by: {}. Their samples are kept",
                                          fmt::join(result.timing->disturbances, ", "))));
  }
  return notes;
}

std::optional<Diagnosis> diagnose_refusal(const std::string& complaint) {
  const auto has = [&](const char* words) { return complaint.contains(words); };
  if (!has("Device not supported") && !has("debugger interface") && !has("debugging features"))
    return std::nullopt;
  constexpr std::string_view kWsl =
      "Under WSL, run EnableDebuggerInterface.bat from the Windows toolkit as an administrator, "
      "which sets "
      "EnableInterface to 1 under HKEY_LOCAL_MACHINE\\SOFTWARE\\NVIDIA Corporation\\GPUDebugger.";
  return diagnose(
      "checker_failed",
      "compute-sanitizer cannot work on this GPU. It said: " +
          complaint.substr(0, complaint.find_last_not_of(". ") + 1),
      has("WDDM")
          ? std::string(kWsl)
          : fmt::format("On Jetson, add the user to the group `debug`. {} Otherwise use the "
                        "compute-sanitizer of a toolkit that knows this GPU.",
                        kWsl));
}

std::vector<Diagnosis> explain(const std::vector<Finding>& findings) {
  const Finding& first = findings.at(0);
  std::vector<Diagnosis> diagnoses{
      diagnose(code_of(first), fmt::format("{}, in {}", first.message, place_of(first)),
               first.kind == "misaligned_read" || first.kind == "misaligned_write"
                   ? "An access must be aligned to its size."
                   : "")};
  if (std::ranges::any_of(findings, [](const Finding& each) {
        return each.file.empty() && !each.offset.empty();
      })) {
    diagnoses.push_back(diagnose("no_line_info", "the code has no line information"));
  }
  return diagnoses;
}

std::optional<std::string> advice_on_speed(OwnTime compiled, OwnTime python, double job_s) {
  constexpr double kShortJobS = 2;
  const OwnTime all{compiled.checks_s + python.checks_s, compiled.setups_s + python.setups_s};
  if (job_s < kShortJobS || all.checks_s + all.setups_s < job_s / 2) return {};
  const std::array<std::pair<double, const char*>, 4> remedies{{
      {compiled.checks_s,
       "Compute the reference on the device, as check.reference does, or on every core."},
      {compiled.setups_s,
       "A case is set up a dozen times or more: use seeded fills, leave the reference to the "
       "check, and keep what you load in a static."},
      {python.checks_s, "Keep `ref` and `check` on the device, with no loop over elements."},
      {python.setups_s,
       "Each process imports, compiles and calls `inputs` anew: let `inputs` name `device` and "
       "make its arrays there, and keep the compilers' caches."},
  }};
  return fmt::format(
      "the workloads' own checks took {:.1f} s of this job's {:.1f} s, and their set-ups {:.1f} s. "
      "{}",
      all.checks_s, job_s, all.setups_s,
      std::ranges::max(remedies, {}, [](const auto& each) { return each.first; }).second);
}

}  // namespace harness
