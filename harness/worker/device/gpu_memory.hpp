// The GPU's memory, with all work on one stream.
#pragma once

#include "worker/device/memory.hpp"

namespace harness::worker {

// Without `helper_kernels`, fills and digests go through the host, so that a sanitizer or a
// debugger sees the plugin's kernels alone.
std::unique_ptr<Memory> gpu_memory(cudaStream_t stream, bool helper_kernels);

}  // namespace harness::worker
