// Finds source lines in a plugin, for the host backtraces that compute-sanitizer gives as offsets.
#pragma once

#include <harness/abi.h>

#include "protocol/messages.hpp"

namespace harness::worker {

// The innermost place that is not in a library's header. `offsets` are hexadecimal, separated by
// spaces, and go from the innermost frame outwards.
SourceLine source_of(const harness_plugin& plugin, const std::string& offsets);

}  // namespace harness::worker
