// Counters -> what holds a kernel back, why, and what to do. docs/tuning.md gives the rules.
#pragma once

#include "result/result.hpp"

namespace harness {

Bottleneck bottleneck_of(const Kernel& kernel, const Device& device);

}  // namespace harness
