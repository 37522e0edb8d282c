#include "result/architecture.hpp"

#include <algorithm>

namespace harness {
namespace {

struct Multiprocessor {
  int architecture = 0;
  int warps = 0;
  // FLOPs in a cycle, with a multiply-add as two.
  double fp32 = 0;
  double fp64 = 0;
  double tensor = 0;
};

constexpr Multiprocessor kMultiprocessors[] = {
    {70, 64, 128, 64, 1024}, {75, 32, 128, 4, 1024},   {80, 64, 128, 64, 2048},
    {86, 48, 256, 4, 1024},  {87, 48, 256, 4, 2048},   {88, 48, 256, 4, 1024},
    {89, 48, 256, 4, 1024},  {90, 64, 256, 128, 4096}, {100, 64, 256, 128, 8192},
    {101, 48, 256, 4, 8192}, {103, 64, 256, 4, 8192},  {107, 32, 256, 64, 8192},
    {110, 48, 256, 4, 8192}, {120, 48, 256, 4, 1024},  {121, 48, 256, 4, 1024},
};

Multiprocessor multiprocessor_of(int architecture) {
  const auto* found =
      std::ranges::find(kMultiprocessors, architecture, &Multiprocessor::architecture);
  return found == std::end(kMultiprocessors) ? Multiprocessor{} : *found;
}

}  // namespace

std::string exact_architecture(int architecture) {
  return std::to_string(architecture) + (architecture >= 90 ? "a" : "");
}

int most_warps(int architecture) { return multiprocessor_of(architecture).warps; }

// Each of four partitions has 512 registers for a lane, and gives them out in eights.
double occupancy_allowed_by(int registers, int architecture) {
  const int warps = most_warps(architecture);
  if (warps == 0 || registers <= 0 || registers > 512) return 0;
  const int fitting = 4 * (512 / ((registers + 7) / 8 * 8));
  return static_cast<double>(std::min(fitting, warps)) / warps;
}

std::vector<FlopPeak> flop_peaks_of(const Device& device) {
  const Multiprocessor one = multiprocessor_of(device.architecture);
  const double cycles_per_s = 1e6 * device.clock_mhz * device.processors;
  if (one.warps == 0 || cycles_per_s <= 0) return {};
  return {{"FP32", one.fp32 * cycles_per_s},
          {"FP64", one.fp64 * cycles_per_s},
          {"FP16 tensor", one.tensor * cycles_per_s}};
}

std::optional<FlopPeak> flop_peak_for(const Case& result, const Device& device) {
  const std::vector<FlopPeak> peaks = flop_peaks_of(device);
  if (peaks.empty() || result.kernels.empty()) return std::nullopt;
  Kernel longest = *std::ranges::max_element(result.kernels, {}, &Kernel::total_ns);
  auto& classes = longest.instructions;
  auto& opcodes = longest.opcodes;
  if (opcodes["HMMA"] > 0 || opcodes["HGMMA"] > 0 || opcodes["UTCHMMA"] > 0) return peaks[2];
  if (classes["tensor"] > 0 || std::max(classes["fp32"], classes["fp64"]) <= classes["fp16"]) {
    return std::nullopt;
  }
  return peaks[classes["fp64"] > classes["fp32"] ? 1 : 0];
}

}  // namespace harness
