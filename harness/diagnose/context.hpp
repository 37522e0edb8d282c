// What a diagnosis may draw on, beyond the facts that it explains.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"

namespace harness {

struct DiagnosisContext {
  Device device{};
  std::vector<Device> gpus{};  // all that are visible
  Driver driver{};
  PluginBuild plugin{};
  Mode mode = Mode::timing;
  double deadline_s = 0;
  double watchdog_s = 0;
};

// The usual length of a display's watchdog, whose real length CUDA does not tell.
inline constexpr double kDisplayWatchdogS = 2;

// How many launches would fit under `limit_s`, and which GPU has no watchdog.
std::string slicing_advice(double kernel_ns, double limit_s, const DiagnosisContext& context);

// "Build native code with -arch=sm_90 ..."
std::string native_code_advice(const Device& gpu);

// Why the plugin's code cannot run on the GPU, judged from what its file holds.
std::optional<Diagnosis> diagnose_fit(const DiagnosisContext& context);

// Whether the plugin has machine code that the GPU runs, or no device code at all.
bool has_native_code(const PluginBuild& plugin, const Device& gpu);

// The plugin's architectures and toolkit, the GPU and the driver, with the ways out.
Diagnosis diagnose_code(std::string_view code, const DiagnosisContext& context);

// 12.4 for "12.4.131"; compares as versions do.
std::pair<int, int> version_of(const std::string& dotted);

}  // namespace harness
