// Compiles a source into a plugin with nvcc, or finds that it has been.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/value.hpp"
#include "target/compile/inputs.hpp"
#include "target/compile/toolkit.hpp"

namespace harness {

struct Recipe {
  Toolkit toolkit;
  std::vector<int> gpus;         // their architectures
  std::filesystem::path folder;  // absolute; nvcc runs there
  Words sources;
  Words flags;
  Variables variables{};  // in place of the harness's own
  // Whether -L outranks LD_LIBRARY_PATH, by which a side that is a folder gets its `lib`.
  bool loads_as_linked = true;
};

struct Built {
  std::filesystem::path plugin;  // empty if it did not compile
  std::string errors;            // then, what the compiler printed
  std::string hash;              // of all that went into it, but not of paths
  double compile_ns = 0;         // when it was compiled
  bool cached = false;
  Files read{};  // by the compiler and the linker
};

class Compiler {
 public:
  explicit Compiler(Recipe recipe);

  // From any thread. As many compile at once, over the whole process, as it has cores and memory
  // for.
  Built build(const Params& defines) const;

  // Where the toolkit, the host compiler and the harness's headers are.
  std::vector<std::filesystem::path> tool_folders() const;

 private:
  std::vector<std::filesystem::path> library_folders() const;
  Words linker_options() const;
  Built compile(const Steps& steps, Inputs inputs, Clock::time_point began) const;

  Recipe recipe_;
  Words flags_;        // all of them
  std::string tools_;  // their versions
};

std::size_t compiles_at_once();

// The line of a compiler's output that says best what went wrong.
std::string first_error(const std::string& printed);

// A long output loses its middle, and says so.
std::string abridged(const std::string& printed);

}  // namespace harness
