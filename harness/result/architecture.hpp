// What one multiprocessor of each architecture can do, and the peaks that follow from it.
#pragma once

#include "result/result.hpp"

namespace harness {

// `architecture` is 90 for sm_90. Both give 0 for one that is not known.
int most_warps(int architecture);
double occupancy_allowed_by(int registers, int architecture);

// As nvcc names the code that has all of a GPU's instructions, and may run on no other: "86",
// "90a".
std::string exact_architecture(int architecture);

struct FlopPeak {
  std::string name;  // "FP32", "FP64" or "FP16 tensor"
  double flops_per_s = 0;
};

// At the device's highest clock, and dense. None for a device that is not known.
std::vector<FlopPeak> flop_peaks_of(const Device& device);

// The peak for the arithmetic that the case's longest kernel holds, where there is one.
std::optional<FlopPeak> flop_peak_for(const Case& result, const Device& device);

}  // namespace harness
