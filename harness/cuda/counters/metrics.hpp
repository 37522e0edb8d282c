// The hardware metrics that are collected, and the counters that a result stores for them.
#pragma once

#include <span>

#include "result/case.hpp"

namespace harness {

// As NVIDIA names them. A chip that shares its memory with the CPU has none for DRAM.
std::vector<const char*> metric_names();

// One launch's value of each metric, in that order. It is a NaN for one that the chip lacks.
using MetricValues = std::vector<double>;

// Sets the kernel's counters and times from those of its calls.
void set_counters(Kernel& kernel, std::span<const MetricValues> calls);

}  // namespace harness
