// What differs between the kernels of two outcomes, and which of them a change in time went to.
#pragma once

#include "compare/kernel_pairs.hpp"

namespace harness {

std::int64_t calls_of(const Geometries& kernel);

// Its resources, launches, instructions and counters, or that it was added or is gone.
std::vector<std::string> changes_in(const KernelPair& pair);

// The same for every kernel of a case.
std::vector<std::string> changes_among(const std::vector<KernelPair>& pairs);

// "; its code changed", or that it did not. Nothing where that is not known.
std::string code_text(const KernelPair& pair);

// "40.1 µs -> 77.5 µs; its code changed"
std::string time_and_code_text(const KernelPair& pair);

// For a case whose time has moved by `change_ns`. Nothing for kernels with each run's calls, which
// are a program's: compare/parts explains those, with its copies.
std::vector<std::string> where_time_went(const std::vector<KernelPair>& pairs, double change_ns);

// Whether the new kernel has more local memory, which is where spills go.
bool spills_more(const KernelPair& pair);

}  // namespace harness
