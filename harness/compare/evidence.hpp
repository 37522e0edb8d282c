// What differs between two outcomes of one case, apart from the time.
#pragma once

#include <string>
#include <vector>

#include "compare/kernel_pairs.hpp"

namespace harness {

std::vector<Finding> findings_only_in(const Case& own, const Case& other);

// Empty unless both sides recorded their peak device memory, and it differs enough to show.
std::string memory_change_text(const Case& before, const Case& after);

// Findings, metrics, worst errors, kernels, memory and start-up, in that order. `pairs` are of
// their kernels.
std::vector<std::string> evidence_between(const Case& before, const Case& after,
                                          const std::vector<KernelPair>& pairs);

}  // namespace harness
