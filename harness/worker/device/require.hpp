// The worker's own CUDA calls.
#pragma once

#include <cuda_runtime_api.h>

namespace harness::worker {

// Throws Failure. An earlier launch's error surfaces in whichever call comes next, so `doing` is
// only a hint.
void require(cudaError_t status, const char* doing);

int attribute(cudaDeviceAttr which, int device = 0);

}  // namespace harness::worker
