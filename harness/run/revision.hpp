// The git revision that a result records.
#pragma once

#include <filesystem>

#include "result/result.hpp"

namespace harness {

// Nothing outside a repository, before its first commit, or without git. Nothing there is written.
std::optional<Revision> revision_of(const std::filesystem::path& folder);

}  // namespace harness
