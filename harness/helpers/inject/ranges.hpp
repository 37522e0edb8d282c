// The program's NVTX ranges, in the default domain. NVTX loads this library for itself, so a range
// may begin before CUDA does.
#pragma once

#include <cstdint>
#include <string>

namespace harness::inject {

// 0 is no range.
using RangeId = std::uint8_t;

// The calling thread's innermost range. A thread with none works for the main thread's, as
// PyTorch's backward pass does.
RangeId current_range();

std::string range_name(RangeId id);

}  // namespace harness::inject
