// The flags that a config gives nvcc.
#pragma once

#include <string>
#include <vector>

namespace harness {

using Words = std::vector<std::string>;

bool starts_with_any(const std::string& word, std::initializer_list<const char*> starts);

// The value of the last -ccbin, or empty.
std::string host_compiler_in(const Words& flags);

// Without the flags that could make nvcc start a program.
std::vector<std::string> inert_flags(const std::vector<std::string>& flags);

// One word for each folder to search: "-Ia" and "-Ib", however they were written.
std::vector<std::string> with_folders_joined(const std::vector<std::string>& flags);

}  // namespace harness
