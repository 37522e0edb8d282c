// A git revision's files, read without a change to the repository, its index or its working tree.
#pragma once

#include <filesystem>
#include <string>

namespace harness {

// `root` holds another version of the files under `original`. Both are absolute.
struct Copy {
  std::filesystem::path original;
  std::filesystem::path root;
};

// Of the repository that holds `folder`, with the submodules that are checked out. It is kept in
// the cache. Throws JobError.
Copy copy_of_revision(const std::string& revision, const std::filesystem::path& folder);

}  // namespace harness
