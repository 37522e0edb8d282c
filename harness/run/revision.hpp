// The git revision that a result records.
#pragma once

#include <filesystem>

#include "result/result.hpp"

namespace harness {

// Nothing outside a repository, before its first commit, or without git. Nothing there is written.
std::optional<Revision> revision_of(const std::filesystem::path& folder);

// The clean revision that `name` stands for, such as a hash or a branch. Nothing if git does not
// know it.
std::optional<Revision> revision_named(const std::filesystem::path& folder,
                                       const std::string& name);

}  // namespace harness
