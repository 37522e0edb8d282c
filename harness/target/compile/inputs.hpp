// What a build reads. The preprocessor and the linker are asked afresh for every build, so a cached
// one is found only by the bytes that would be compiled now.
#pragma once

#include <expected>
#include <filesystem>
#include <set>
#include <string>

#include "target/compile/steps.hpp"

namespace harness {

using Files = std::set<std::filesystem::path>;

struct Inputs {
  std::string key;       // a hash of the steps and of every byte that they read
  std::string hash;      // the same without paths and line numbers, so that copies are alike
  Files files;           // absolute, and without temporary ones
  bool complete = true;  // false if the build may read something that the hashes leave out
};

// Runs the steps' preprocessors, and the linker on the libraries alone. Gives the first error of a
// preprocessor that fails.
std::expected<Inputs, std::string> inputs_of(const Steps& steps);

// Compare it only with another file's, since files have a coarser clock than the system.
std::pair<time_t, long> changed_at(const std::filesystem::path& path);

// The linker's option that lists the files it opens, and those files once it has run.
std::string option_to_list_linked(const Steps& steps);
Files linked_by(const Steps& steps);

// The source and its headers, as the line markers of a preprocessor's output name them.
Words files_in_preprocessed(std::string_view text);

// The prerequisites in the rules for make that a linker writes.
Words files_in_linker_rules(const std::string& rules);

}  // namespace harness
