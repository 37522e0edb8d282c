// Turns CUPTI's tracing on and off. The library is loaded at run time, and may be missing.
#pragma once

#include <optional>
#include <string>

#include "cuda/trace/trace.hpp"
#include "protocol/messages.hpp"

namespace harness::worker::tracer {

enum class Detail {
  device,   // kernels and copies
  causes,   // and JIT, allocations and refused launches
  profile,  // and API calls
};

// The file that `attach` would load, or nothing.
std::string library_path();

// Call after the driver has started and before there is a context. Returns why there will be no
// tracing, or nothing. Throws Failure when another tool holds CUPTI.
std::string attach(bool unified_memory);

void start(Detail detail);
// The device must be idle, or its context spoiled.
Trace stop();

// Gives kernels that were traced in more than `device` detail their hashes and instruction counts.
void add_code(std::vector<Kernel>& kernels);

std::uint64_t now_ns();

// The first launch that failed since `start`, without the device's limits.
std::optional<RefusedLaunch> refused_launch();

}  // namespace harness::worker::tracer
