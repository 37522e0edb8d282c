// Follows a kernel from one run of a case to the next.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "result/case.hpp"

namespace harness {

// Short, and the same in every process for one name and geometry.
inline std::string launch_key_of(const std::string& name, const std::array<std::int64_t, 3>& grid,
                                 const std::array<std::int64_t, 3>& block) {
  return fmt::format("{:x}", std::hash<std::string>()(fmt::format("{} {} {}", name, grid, block)));
}

inline std::string launch_key_of(const Kernel& kernel) {
  return launch_key_of(kernel.name, kernel.grid, kernel.block);
}

// Replaces `kernels` by those that were seen afresh, which take over the earlier runs.
inline void renew_kernels(std::vector<Kernel>& kernels, std::vector<Kernel> seen) {
  std::map<std::string, std::vector<double>> runs;
  for (Kernel& kernel : kernels) runs[launch_key_of(kernel)] = std::move(kernel.run_ns);
  for (Kernel& kernel : seen) kernel.run_ns = std::move(runs[launch_key_of(kernel)]);
  kernels = std::move(seen);
}

}  // namespace harness
