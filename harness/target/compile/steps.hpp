// Runs an nvcc command step by step. nvcc parses a file for the host and then for the device, which
// is over half of a small kernel's compile time, and here the two run side by side.
#pragma once

#include "base/process/tool.hpp"

namespace harness {

// As run_tool. `variables` must give TMPDIR a folder that the caller removes.
Printed run_nvcc(std::vector<std::string> command, Variables variables,
                 const std::filesystem::path& folder);

}  // namespace harness
