// The sum of each row of a matrix that is stored row by row.
#pragma once

#include <cuda_runtime_api.h>

// The pointers are to device memory. Returns the launch's error.
cudaError_t sum_rows(const float* matrix, float* sums, int rows, int columns, cudaStream_t stream);

void sum_rows_on_host(const float* matrix, float* sums, int rows, int columns);
