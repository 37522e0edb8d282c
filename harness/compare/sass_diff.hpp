// Shows how a kernel's instructions changed, without what merely moved.
#pragma once

#include "compare/diff.hpp"

namespace harness {

// nvdisasm's listing, with an instruction on each line. Addresses, the numbers of registers and the
// padding are left out, and the target of a branch is a line of its own.
std::string plain_listing(const std::string& listing);

// One for each pair of kernels whose code changed, of the first few dozen. Where there can be no
// diff, the text says why.
std::vector<SassDiff> sass_diffs_of(const Diff& diff);

}  // namespace harness
