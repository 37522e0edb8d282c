// Runs an nvcc command step by step. That lets the preprocessor run first, to say whether a cached
// build will do. It also lets the host's pass run beside the device's, and the two are over half of
// a small kernel's compile time.
#pragma once

#include <expected>

#include "base/process/tool.hpp"
#include "target/compile/flags.hpp"

namespace harness {

// What `nvcc --dryrun` lists. Each step is a line for a shell.
struct Steps {
  std::filesystem::path folder;   // in which they run
  std::filesystem::path scratch;  // for their temporary files
  Variables variables;
  Words preprocess;  // one for each source and pass, in any order
  Words compile;
  std::string link;
  std::string warnings;  // nvcc's own

  Printed run(const std::string& step) const;

  // Once `preprocess` has run. Nothing after the first failure is shown.
  Printed compile_and_link(const Words& linker_options) const;
};

// Or what nvcc said against the command, which must make a shared library.
std::expected<Steps, std::string> steps_of(Words command, Variables variables,
                                           const std::filesystem::path& folder,
                                           const std::filesystem::path& scratch);

// The file that follows the step's last use of an option.
std::string file_after(const std::string& option, const std::string& step);

std::string with_linker_options(std::string link, const Words& options);

}  // namespace harness
