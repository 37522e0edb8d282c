// Reads machine instructions without a disassembler, so that a timed case need not wait for one.
// From Volta on, each has 128 bits, and its lowest nine are the operation.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "result/case.hpp"

namespace harness {

inline constexpr std::size_t kInstructionBytes = 16;

struct Operation {
  std::string name;  // as nvdisasm spells it, with the width of a wide global access: "LDG.128"
  std::string_view kind;
};

// `architecture` is 90 for sm_90. An operation that is not known is "op_0x1ff", of kind "other".
Operation operation_of(std::string_view instruction, int architecture);

// Adds to the kernel's `instructions` and `opcodes`, without the NOPs. Nothing before Volta.
void count_instructions(std::string_view text, int architecture, Kernel& kernel);

struct ConstantPlace {
  int bank = 0;  // 3 holds `__constant__` variables, and 4 the addresses of globals
  std::uint64_t offset = 0;
  bool indexed = false;  // a register is added, so any place in the bank may be read
};

// The places in those two banks that the instructions read, in the order of their first use.
std::vector<ConstantPlace> constant_places(std::string_view text, int architecture);

// A module's kernels share the constant banks that hold its `__constant__` variables and the
// addresses of its globals. This numbers the places in them in the order of their first use.
std::string without_module_layout(std::string text, int architecture);

}  // namespace harness
