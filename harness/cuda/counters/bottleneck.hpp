// Counters -> what holds a kernel back, why, and what to do. docs/counters.md gives the rules.
#pragma once

#include "result/result.hpp"

namespace harness {

Bottleneck bottleneck_of(const Kernel& kernel, const Device& device);

}  // namespace harness
