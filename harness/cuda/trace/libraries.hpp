// The libraries that a process has loaded.
#pragma once

#include "result/result.hpp"

namespace harness {

// The shared libraries that are loaded, apart from `plugin_path`.
std::vector<Library> loaded_libraries(const std::string& plugin_path);

// The sanitizer or profiler that has put its library into the process, if any.
std::string tool_among(const std::vector<Library>& libraries);

}  // namespace harness
