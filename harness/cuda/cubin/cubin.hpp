// The kernels in a cubin, which is the ELF image of one module's code for one architecture.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "result/case.hpp"

namespace harness {

struct KernelCode {
  std::string symbol;     // mangled
  int architecture = 0;   // 90 for sm_90
  std::string text;       // its instructions, and then those of the functions that it calls
  std::string constants;  // a line for each constant or global that they read; see docs/tuning.md
  int registers = 0;
  std::int64_t local_bytes = 0;
  std::int64_t shared_bytes = 0;  // static
};

// None for an image that is no cubin.
std::vector<KernelCode> kernels_in(std::string_view cubin);

// Fills the kernel's `code_hash`, `instructions` and `opcodes`, and keeps the code in the store.
void describe_code(const KernelCode& code, Kernel& kernel);

}  // namespace harness
