// Another version of the user's files, and how paths that name the working tree are led into it.
#pragma once

#include "base/value.hpp"
#include "target/compile/checkout.hpp"
#include "target/compile/inputs.hpp"

namespace harness {

// Whether `path` is `folder` or lies in it, going by their names alone.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

// `root` holds another version of the files under `original`. Both are canonical.
struct Copy {
  std::filesystem::path original;
  std::filesystem::path root;
  std::shared_ptr<Checkout> checkout{};  // for a git: side

  // The counterpart of an absolute path, whether or not it exists. Empty for a path outside.
  std::filesystem::path of(const std::filesystem::path& path) const;

  // With each absolute path in it led into the copy, if the copy has that path or else
  // `always`. `ends` are the characters that end one.
  std::string led_in(std::string text, const char* ends = ",:", bool always = false) const;

  // The search paths and flags of the harness's environment that name the original, led into the
  // copy.
  Variables variables() const;

  // Throws JobError if a git: side has read a file of the working tree, or one that the sides'
  // builds share. `side` names it, and files in `tools` are allowed.
  void require_own(const Files& read, const std::string& side,
                   const std::vector<std::filesystem::path>& tools = {}) const;
};

// The shared libraries that the loader finds for a program or a plugin.
Files libraries_of(const std::filesystem::path& binary, const Variables& variables,
                   const std::filesystem::path& folder = {});

}  // namespace harness
