// The machine code of a traced program's kernels, from the cubins that its processes wrote.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "result/case.hpp"

namespace harness {

// Each kernel comes with its mangled name, and in `code_hash` the name of its cubin's file where
// that is known. It leaves with a readable name and the description of its code. Where it could be
// any of several codes, its hash covers them all, so that a change in one is never missed.
void describe_traced_code(const std::set<std::filesystem::path>& cubins,
                          std::vector<Kernel>& kernels);

}  // namespace harness
