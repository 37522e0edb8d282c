// Runs the programs that the harness has work done by, such as nvcc and git.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/process/process.hpp"

namespace harness {

inline constexpr double kNoDeadlineS = 1e9;

struct Printed {
  int status = 0;
  std::string output;  // stdout and stderr
};

// `command` begins with a path. The status is -1 at the deadline. Throws Interrupted.
Printed run_tool(const std::vector<std::string>& command, const Variables& variables = {},
                 const std::filesystem::path& folder = {}, double seconds = kNoDeadlineS);

}  // namespace harness
