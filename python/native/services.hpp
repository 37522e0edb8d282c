// The outputs of a Python function, between its launches. No Python runs then, so nothing of the
// workload's can do work outside the time. `_abi.py` mirrors these types.
#pragma once

#include "arrays.hpp"

namespace harness::worker {

struct Output {
  Array buffer;    // the harness's
  Array returned;  // by the last launch; it has no `data` if its shape was another
  std::int32_t overwrite;
};

// A workload's `self`.
struct Outputs {
  const harness_host* host;
  Output* each;
  std::uint64_t count;
};

// As harness_ext_adapter's.
std::int32_t prepare_outputs(void* self);
std::int32_t collect_outputs(void* self);

}  // namespace harness::worker
