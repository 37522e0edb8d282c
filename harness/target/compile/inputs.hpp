// What a build read, so that it is reused only while all of that is the same.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace harness {

// Changes when a file's bytes do. For a folder, it changes with the names of its headers and
// libraries, since a new one can hide another. Any thread may call this.
std::string stamp_of(const std::filesystem::path& path);

// Stamps by path.
using Inputs = std::map<std::string, std::string>;

bool are_unchanged(const Inputs& inputs);

// A hash of the files' contents alone, which is the same wherever they lie.
std::string contents_hash(const Inputs& inputs);

// The prerequisites in rules for make, as GCC writes them.
std::vector<std::string> files_in_compiler_rules(std::string_view rules);

// The same as the linker writes them, with nothing escaped.
std::vector<std::string> files_in_linker_rules(const std::string& rules);

}  // namespace harness
