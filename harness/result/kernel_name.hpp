// Kernel names that stay the same from one toolkit to the next, and that fit in a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace harness {

// Without the namespaces in which Thrust, CUB and libcu++ stamp their version and architecture.
std::string stable_name(std::string_view name);

// Also without the return type, namespaces, template arguments and parameters: "DeviceScanKernel".
// A wrapper that runs whatever it is given keeps the name of that: "Kernel2<cutlass_80_simt>".
std::string short_name(std::string_view name);

// Short names, with the words that tell apart those that would be equal: "Sort<long>".
std::vector<std::string> distinct_names(const std::vector<std::string>& names);

// Its identifiers and numbers, in order.
std::vector<std::string> words_in(std::string_view name);

}  // namespace harness
