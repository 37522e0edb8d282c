// Finds each kernel of one side among the other's, though toolkits rename them.
#pragma once

#include <string>
#include <vector>

#include "result/case.hpp"

namespace harness {

// One kernel, with an entry for each geometry that it was launched with. They point into a case.
using Geometries = std::vector<const Kernel*>;

struct KernelPair {
  std::string label;  // short, and unlike the other pairs'
  Geometries before;  // empty for a kernel that was added
  Geometries after;   // empty for one that is gone

  bool is_whole() const { return !before.empty() && !after.empty(); }
};

// By name without version stamps; then by bare name, the most alike first; then by code.
std::vector<KernelPair> pair_kernels(const Case& before, const Case& after);

// Its time in one launch of the workload: the median of the runs, where those were recorded.
double time_of(const Geometries& kernel);

enum class CodeChange { not_recorded, identical, changed };
CodeChange code_change_of(const KernelPair& pair);

}  // namespace harness
