// The git revision that a result records, and the commits between two revisions.
#pragma once

#include <filesystem>

#include "compare/bisection.hpp"
#include "result/result.hpp"

namespace harness {

// Nothing outside a repository, before its first commit, or without git. Nothing there is written.
std::optional<Revision> revision_of(const std::filesystem::path& folder);

// The clean revision that `name` stands for, such as a hash or a branch. Nothing if git does not
// know it.
std::optional<Revision> revision_named(const std::filesystem::path& folder,
                                       const std::string& name);

// From `good` to `bad`, each a parent of the next: the first parent, where that descends from
// `good`. Throws JobError.
std::vector<Commit> line_of_commits(const std::filesystem::path& top, const std::string& good,
                                    const std::string& bad);

}  // namespace harness
