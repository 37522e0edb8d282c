// What a job ran under, beside its plugins' own files: CUDA's variables and shared libraries. Runs
// under different conditions must not end up in one result.
#pragma once

#include "result/result.hpp"

namespace harness {

// Whether the variable is known to affect the work of CUDA or its libraries.
bool affects_cuda(std::string_view name);

// As a file holds them. Those that affect CUDA keep their values. Any other CUDA_* may be a secret,
// and gets a mark that shows when it changes but is too short to reveal it. The rest are dropped.
Variables recorded(const Variables& variables);

// Whether every plugin runs on it, whichever toolkit built the plugin.
bool is_platform(const Library& library);

// "the variable CUDA_X". Those that only say where things are, such as the visible GPUs, may
// differ.
std::optional<std::string> changed_variable(const Variables& was, const Variables& is);

// "the library libx.so": one that both lists have, but in no build that they share.
std::optional<std::string> changed_library(const std::vector<Library>& was,
                                           const std::vector<Library>& is);

// Adds to a sorted list, and returns whether any was new.
bool add_libraries(std::vector<Library>& libraries, const std::vector<Library>& more);

}  // namespace harness
