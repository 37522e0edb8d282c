// Asks git about a repository, without a change to it.
#pragma once

#include <expected>
#include <filesystem>
#include <optional>
#include <string>

#include "base/process/tool.hpp"
#include "target/compile/flags.hpp"

namespace harness {

// A line for a shell. A git hook is given these variables, and they would outrank the folder in
// which a program runs.
inline constexpr const char* kLeaveGitHook =
    "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_COMMON_DIR";

// Its standard output, or else its errors. `index` is a file to use in place of the repository's.
std::expected<std::string, std::string> run_git(const std::filesystem::path& folder,
                                                const Words& arguments,
                                                const std::filesystem::path& index = {},
                                                double seconds = kNoDeadlineS);

// The pieces of git's answer. Throws JobError if it failed.
Words pieces_of(const std::expected<std::string, std::string>& answer, char separator = '\n');

// The top of the working tree that holds `folder`. Throws JobError.
std::filesystem::path top_of_repository(const std::filesystem::path& folder);

// The full hash of the commit, or else of the tree, that `name` means. Throws JobError.
std::string hash_of_revision(const std::filesystem::path& top, const std::string& name);

}  // namespace harness
