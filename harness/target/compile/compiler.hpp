// Compiles a source into a plugin with nvcc, or finds that it has been.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/value.hpp"
#include "target/compile/toolkit.hpp"

namespace harness {

struct Recipe {
  Toolkit toolkit;
  std::vector<int> gpus;         // their architectures
  std::filesystem::path folder;  // absolute; nvcc runs there
  std::vector<std::string> sources;
  std::vector<std::string> flags;
};

struct Built {
  std::filesystem::path plugin;  // empty if it did not compile
  std::string errors;            // then, what the compiler printed
  std::string hash;              // of all that went into it, but not of paths or the recipe's flags
  double compile_ns = 0;         // when it was compiled
  bool cached = false;
};

class Compiler {
 public:
  explicit Compiler(Recipe recipe);

  // From any thread. As many compile at once, over the whole process, as it has cores and memory
  // for.
  Built build(const Params& defines) const;

 private:
  Built compile(const std::string& key, const std::string& macros) const;

  Recipe recipe_;
  std::vector<std::string> own_flags_;
  std::string tools_;  // their versions, and the variables that steer them
  std::string key_;
};

std::size_t compiles_at_once();

// The line of a compiler's output that says best what went wrong.
std::string first_error(const std::string& printed);

}  // namespace harness
