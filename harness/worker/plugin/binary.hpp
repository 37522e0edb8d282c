// Reads facts out of a plugin's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace harness::worker {

// "sm_90" for native code and "compute_90" for PTX, from an ELF file's fat binaries. They keep
// nvcc's suffixes, as in "sm_90a" and "sm_100f".
std::vector<std::string> architectures_in(std::string_view elf);

}  // namespace harness::worker
