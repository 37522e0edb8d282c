// The program's NVTX ranges. NVTX loads this library for itself, so a range
// may begin before CUDA does.
#pragma once

#include <cstdint>
#include <string>

namespace harness::inject {

// 0 is no range.
using RangeId = std::uint8_t;

// The calling thread's innermost range in the default domain. A thread with none, such as that of
// PyTorch's backward pass, gets the main thread's.
RangeId current_range();

// Whether the range that kRangeVariable names is open, at any depth and in any domain: pushed by
// the calling thread or the main one, or started by any.
bool is_in_chosen_range();

std::string range_name(RangeId id);

}  // namespace harness::inject
