// Finds or installs the CUDA Toolkit that compiles a source, and chooses its architectures.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace harness {

struct Toolkit {
  std::filesystem::path nvcc;
  std::string host_compiler;  // empty for nvcc's own choice
};

// CUDACXX, or else the first nvcc that is found, with a host compiler unless `flags` name one.
// Throws JobError when there is none.
Toolkit default_toolkit(const std::vector<std::string>& flags = {});

// Each of `names` is a version or a toolkit's folder. A version that this machine lacks is
// installed under the cache, with the libraries that `flags` link. All get one host compiler.
std::vector<Toolkit> toolkits_named(const std::vector<std::string>& names,
                                    const std::vector<std::string>& flags);

// nvcc's flags for CUDAARCHS, or else for the nearest that it comes to each of `gpus` (90 is
// sm_90).
std::vector<std::string> architecture_flags(const Toolkit& toolkit, const std::vector<int>& gpus);

// The same for a compiler that knows the architectures in `known`.
std::vector<std::string> architecture_flags(const std::vector<int>& known,
                                            const std::vector<int>& gpus);

}  // namespace harness
