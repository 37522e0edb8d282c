#include "diagnose/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.hpp"
#include "diagnose/context.hpp"

namespace harness {
namespace {

struct Hazard {
  const char* variable;
  const char* harmless;  // a value, or null
  Level level;
  const char* effect;
};

constexpr std::array kHazards{
    Hazard{"CUDA_LAUNCH_BLOCKING", "0", Level::problem,
           "makes every launch wait, so all times are wall times"},
    Hazard{"CUDA_INJECTION64_PATH", nullptr, Level::problem,
           "attaches a tool to every CUDA program"},
    Hazard{"NVTX_INJECTION64_PATH", nullptr, Level::problem, "attaches a tool to NVTX ranges"},
    Hazard{"NV_COMPUTE_PROFILER_PERFWORKS_DIR", nullptr, Level::problem,
           "shows that Nsight Compute is attached"},
    Hazard{"NSYS_PROFILING_SESSION_ID", nullptr, Level::problem,
           "shows that Nsight Systems is attached"},
    Hazard{"CUDA_FORCE_PTX_JIT", "0", Level::problem,
           "ignores native code and compiles PTX at start-up"},
    Hazard{"CUDA_DEVICE_WAITS_ON_EXCEPTION", "0", Level::problem,
           "turns a kernel's fault into a hang"},
    Hazard{"CUDA_CACHE_DISABLE", "0", Level::note, "makes every process pay for JIT again"},
    Hazard{"CUDA_MODULE_LOADING", "LAZY", Level::note,
           "moves the loading of kernels into start-up"},
    Hazard{"CUDA_DEVICE_MAX_CONNECTIONS", "8", Level::note, "changes how far streams overlap"},
    Hazard{"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "100", Level::note,
           "gives this process part of the GPU"},
    Hazard{"CUDA_VISIBLE_DEVICES", nullptr, Level::note, "hides or reorders GPUs"},
    Hazard{"LD_PRELOAD", nullptr, Level::note, "loads a library into every worker"},
    Hazard{"HARNESS_NO_CUPTI", "0", Level::note, "turns tracing off"},
    Hazard{"HARNESS_NO_MANAGED", "0", Level::note, "skips cases that need managed memory"},
};

std::string advice_of(const Diagnosis& diagnosis) {
  return diagnosis.message + ". " + diagnosis.remedy;
}

class Examination {
 public:
  explicit Examination(const MachineFacts& facts) : facts_(facts), survey_(facts.survey) {}

  std::vector<Remark> remarks() && {
    driver();
    gpus();
    plugins();
    variables();
    if (facts_.self_test) self_test(*facts_.self_test);
    return std::move(remarks_);
  }

 private:
  void say(Level level, std::string text) { remarks_.push_back({topic_, level, std::move(text)}); }

  void driver() {
    topic_ = "Driver and toolkit";
    const Driver& driver = survey_.driver;
    if (!survey_.has_driver) {
      say(Level::note, "there is no NVIDIA driver, so workloads run their CPU forms");
    } else if (!survey_.error.empty()) {
      const auto has = [&](const char* name) { return survey_.error.contains(name); };
      say(Level::problem,
          fmt::format(
              "the driver fails: {}. {}", survey_.error,
              has("InsufficientDriver") ? "Update it to one that supports CUDA " + survey_.runtime +
                                              ", or rebuild the harness with an older toolkit."
              : has("StubLibrary")      ? "Take the toolkit's stubs folder out of LD_LIBRARY_PATH."
              : has("NoDevice")
                  ? "Check CUDA_VISIBLE_DEVICES, and that a container was given the GPU."
                  : "See whether nvidia-smi works; after a driver update, reboot."));
    } else {
      say(Level::ok, fmt::format("driver {} supports CUDA {}", driver.version, driver.cuda));
    }
    if (const auto& error = facts_.compile_error) {
      error->empty() ? say(Level::ok, "nvcc compiles a small plugin")
                     : say(Level::problem, "nvcc cannot compile a small plugin: " + *error);
    }
    if (facts_.toolkit.empty()) {
      if (facts_.compile_error) return;
      return say(Level::note, "there is no nvcc on PATH; only building plugins needs it");
    }
    const auto toolkit = version_of(facts_.toolkit);
    const auto supported = driver.cuda.empty() ? toolkit : version_of(driver.cuda);
    const std::string nvcc = "nvcc is CUDA " + facts_.toolkit;
    if (toolkit.first > supported.first) {
      return say(Level::problem, nvcc + ", which this driver cannot run. Update the driver.");
    }
    if (toolkit > supported) {
      return say(Level::note,
                 nvcc + ", newer than the driver: its native code runs, and its PTX does not");
    }
    say(Level::ok, nvcc);
  }

  void gpus() {
    topic_ = "GPUs";
    for (const Device& gpu : survey_.gpus) {
      say(gpu.watchdog ? Level::note : Level::ok,
          fmt::format("GPU {} is {} (sm_{}, {}), with {}", gpu.index, gpu.name, gpu.architecture,
                      bytes_text(static_cast<double>(gpu.memory_bytes)),
                      gpu.watchdog ? "a display watchdog that kills kernels after a few seconds"
                                   : "no watchdog"));
    }
  }

  void plugins() {
    topic_ = "Plugins";
    for (const std::string& error : facts_.load_errors) say(Level::problem, error);
    std::vector<std::string> sound;
    for (const PluginInfo& plugin : facts_.plugins) {
      const std::size_t said = remarks_.size();
      for (const Device& gpu : survey_.gpus) {
        const std::string pair = fmt::format("{} on GPU {}: ", plugin.build.name, gpu.index);
        if (const auto misfit =
                diagnose_fit({.device = gpu, .driver = survey_.driver, .plugin = plugin.build})) {
          say(Level::problem, pair + advice_of(*misfit));
        } else if (!has_native_code(plugin.build, gpu)) {
          say(Level::note, pair + "its first call pays for JIT. " + native_code_advice(gpu));
        }
      }
      if (remarks_.size() == said) sound.push_back(plugin.build.name);
    }
    if (sound.empty()) return;
    say(Level::ok, fmt::format("these load{}: {}",
                               survey_.gpus.empty() ? "" : " and have native code for every GPU",
                               fmt::join(sound, ", ")));
  }

  void variables() {
    topic_ = "Environment";
    const std::size_t said = remarks_.size();
    for (const Hazard& hazard : kHazards) {
      const auto set = facts_.variables.find(hazard.variable);
      if (set == facts_.variables.end() ||
          (hazard.harmless != nullptr && set->second == hazard.harmless)) {
        continue;
      }
      say(hazard.level, fmt::format("{}={} {}{}", set->first, set->second, hazard.effect,
                                    hazard.level == Level::problem ? ". Unset it." : ""));
    }
    if (remarks_.size() == said) say(Level::ok, "no variable distorts timing or attaches a tool");
  }

  void self_test(const Result& result) {
    topic_ = "Self-test";
    const Case& timed = result.cases.at(0);
    const bool gpu = result.environment.devices.at(0).kind == DeviceKind::gpu;
    if (!timed.timing) {
      say(Level::problem, "a trivial workload fails: " + advice_of(timed.diagnoses.at(0)));
    } else {
      say(Level::ok, fmt::format("a trivial workload runs on the {}, with no profiler attached",
                                 gpu ? "GPU" : "CPU"));
      if (gpu && !has_diagnosis(timed, "no_cupti")) say(Level::ok, "CUPTI traces it");
      for (const Diagnosis& note : timed.diagnoses) {
        if (note.code == "no_cupti" || note.code == "disturbed") say(Level::note, advice_of(note));
      }
    }
    const Case& checked = result.cases.at(1);
    const Sanitizer& checker = result.environment.sanitizer;
    if (has_diagnosis(checked, "memory_error")) {
      say(Level::ok, fmt::format("{} {} catches a planted overrun", checker.name, checker.version));
    } else if (is_failure(checked.status)) {
      say(Level::problem,
          "memcheck does not work: " + checked.diagnoses.at(0).message +
              (checked.diagnoses[0].code == "checker_missing" ? ". " + checked.diagnoses[0].remedy
                                                              : ""));
    } else {
      say(Level::problem, fmt::format("{} {} missed a planted overrun, so do not trust it",
                                      checker.name, checker.version));
    }
  }

  const MachineFacts& facts_;
  const Survey& survey_;
  std::string topic_;
  std::vector<Remark> remarks_;
};

}  // namespace

std::vector<Remark> examine(const MachineFacts& facts) { return Examination(facts).remarks(); }

}  // namespace harness
