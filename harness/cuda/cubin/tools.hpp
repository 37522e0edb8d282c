// Runs the toolkit's cuobjdump and nvdisasm. Neither needs a GPU.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cuda/cubin/store.hpp"
#include "result/case.hpp"

namespace harness {

inline constexpr const char* kHowToGetDisassemblers =
    "Put the CUDA Toolkit's cuobjdump and nvdisasm on PATH. conda-forge has them as cuda-cuobjdump "
    "and cuda-nvdisasm, and scripts/build installs those.";

// Empty when it is neither in a toolkit nor where scripts/build puts it.
std::filesystem::path find_disassembler(const std::string& name);

// The functions below throw JobError where the tool is missing, fails or takes too long.

// Every kernel of a plugin, once for each architecture that it has native code for.
std::vector<Kernel> kernels_in_plugin(const std::string& plugin, double seconds);

// What nvdisasm prints.
std::string disassemble(const StoredCode& code);

// In the unified format, without the two lines that name the files.
std::string diff_of_lines(const std::string& before, const std::string& after);

}  // namespace harness
