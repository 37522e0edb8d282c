// CUB's selection of the positive values, for host code. With no storage it only sets `bytes`.
#pragma once

#include <cuda_runtime_api.h>

cudaError_t select_positive(void* storage, size_t& bytes, const float* from, float* to, int* count,
                            int n, cudaStream_t stream);
