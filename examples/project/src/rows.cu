#include "rows.hpp"

#include <cstddef>

namespace {

constexpr int kWarp = 32;

// One warp sums each row, so that its reads are of neighbouring values.
__global__ void sum_each_row(const float* matrix, float* sums, int columns) {
  const float* row = matrix + std::size_t{blockIdx.x} * columns;
  float sum = 0;
  for (int column = threadIdx.x; column < columns; column += kWarp) sum += row[column];
  for (int step = kWarp / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

}  // namespace

cudaError_t sum_rows(const float* matrix, float* sums, int rows, int columns, cudaStream_t stream) {
  sum_each_row<<<rows, kWarp, 0, stream>>>(matrix, sums, columns);
  return cudaGetLastError();
}

void sum_rows_on_host(const float* matrix, float* sums, int rows, int columns) {
  for (int row = 0; row < rows; ++row) {
    sums[row] = 0;
    for (int column = 0; column < columns; ++column) sums[row] += *matrix++;
  }
}
