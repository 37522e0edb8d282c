// Words for the part of a program's work that its figures cover.
#pragma once

#include <string>

#include "result/case.hpp"

namespace harness {

// "the kernels that match /gemm/ in the range 'step'"
inline std::string to_text(const Scope& scope) {
  std::string text =
      scope.kernel.empty() ? "all work" : "the kernels that match /" + scope.kernel + "/";
  if (!scope.range.empty()) text += " in the range '" + scope.range + "'";
  if (scope.profiler) text += " between cudaProfilerStart and cudaProfilerStop";
  return text;
}

}  // namespace harness
