#include "diagnose/context.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "diagnose/codes.hpp"
#include "result/architecture.hpp"

namespace harness {
namespace {

// 0 where there is none.
int number_at(const char* text) { return static_cast<int>(std::strtol(text, nullptr, 10)); }

// Whether a GPU can run code such as "sm_90", "compute_90" or "sm_100f".
bool runs(const std::string& code, int gpu) {
  const int built = number_at(&code[code.find('_') + 1]);
  if (code.ends_with('a')) return built == gpu;
  // Only plain PTX outlives its major version.
  const bool portable = code.starts_with("compute_") && !code.ends_with('f');
  return built <= gpu && (portable || built / 10 == gpu / 10);
}

bool holds(const PluginBuild& plugin, std::string_view prefix, const Device& gpu) {
  return std::ranges::any_of(plugin.architectures, [&](const std::string& code) {
    return code.starts_with(prefix) && runs(code, gpu.architecture);
  });
}

}  // namespace

std::pair<int, int> version_of(const std::string& dotted) {
  const std::size_t dot = dotted.find('.');
  return {number_at(dotted.c_str()), dot == std::string::npos ? 0 : number_at(&dotted[dot + 1])};
}

std::string slicing_advice(double kernel_ns, double limit_s, const DiagnosisContext& context) {
  // Half the limit, so that a slower card fits too.
  std::string advice =
      fmt::format("Split the work into {} launches or more, each half the limit or less.",
                  std::ceil(2 * kernel_ns / 1e9 / limit_s));
  const auto spare =
      std::ranges::find_if(context.gpus, [](const Device& gpu) { return !gpu.watchdog; });
  if (spare != context.gpus.end()) {
    advice += fmt::format(" GPU {} ({}) has no watchdog.", spare->index, spare->name);
  }
  return advice;
}

std::string native_code_advice(const Device& gpu) {
  if (gpu.architecture == 0) return "Build native code for this GPU, with -arch=native.";
  return fmt::format("Build native code with -arch=sm_{0}, or CUDAARCHS={0} for CMake.",
                     exact_architecture(gpu.architecture));
}

bool has_native_code(const PluginBuild& plugin, const Device& gpu) {
  return plugin.architectures.empty() || holds(plugin, "sm_", gpu);
}

Diagnosis diagnose_code(std::string_view code, const DiagnosisContext& context) {
  const auto& [device, gpus, driver, plugin, mode, deadline_s, watchdog_s] = context;
  const bool too_new = code == "ptx_too_new";
  std::string message = too_new ? "the plugin's PTX is newer than the driver can compile"
                                : "the plugin has no code that this GPU can run";
  if (plugin.runtime.empty() && device.architecture != 0) {  // a command's build is not known
    message = fmt::format("the program has {} {} (sm_{}), under driver {} for CUDA {}",
                          too_new ? "only PTX that is too new for" : "no code for", device.name,
                          device.architecture, driver.version, driver.cuda);
  } else if (device.architecture != 0) {
    message += fmt::format(
        ": it holds {} from CUDA {}, the GPU is {} (sm_{}), and driver {} supports CUDA {}",
        fmt::join(plugin.architectures, ", "), plugin.runtime, device.name, device.architecture,
        driver.version, driver.cuda);
  }
  return diagnose(code, message,
                  native_code_advice(device) +
                      (too_new ? " Or update the driver, or use a toolkit no newer than it."
                               : " Or add PTX for this or an older architecture."));
}

std::optional<Diagnosis> diagnose_fit(const DiagnosisContext& context) {
  const auto built = version_of(context.plugin.runtime);
  const auto supported = version_of(context.driver.cuda);
  if (built.first > supported.first) {
    return diagnose("driver_too_old",
                    fmt::format("the plugin was built with CUDA {}, and the driver supports {}",
                                context.plugin.runtime, context.driver.cuda));
  }
  if (has_native_code(context.plugin, context.device)) return std::nullopt;
  if (!holds(context.plugin, "compute_", context.device)) {
    return diagnose_code("wrong_architecture", context);
  }
  if (built > supported) return diagnose_code("ptx_too_new", context);
  return std::nullopt;
}

}  // namespace harness
