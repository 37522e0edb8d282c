#include "worker/device/require.hpp"

#include <fmt/format.h>

#include "protocol/messages.hpp"

namespace harness::worker {

void require(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  throw Failure{Fault::error, fmt::format("{} ({}) while {}", cudaGetErrorName(status),
                                          cudaGetErrorString(status), doing)};
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, which, device), "reading the GPU's attributes");
  return value;
}

}  // namespace harness::worker
