// What the harness and the libraries that it puts into a command agree on. They write into a
// folder, and each process's files have a stem of their own.
#pragma once

#include <cstdint>

namespace harness {

// Names the folder.
inline constexpr const char* kFolderVariable = "HARNESS_TRACE_FOLDER";
// Asks for the cubins.
inline constexpr const char* kCubinsVariable = "HARNESS_TRACE_CUBINS";

// A Traced, from the process's first work on the GPU. It has no outcome until the process exits.
inline constexpr const char* kReportExtension = ".json";
// A Busy for each kernel and copy, in any order.
inline constexpr const char* kBusyExtension = ".busy";
// One module that the process loaded.
inline constexpr const char* kCubinExtension = ".cubin";
// The libraries in a process under a sanitizer, a path on each line.
inline constexpr const char* kWitnessExtension = ".libraries";

// On the system's real-time clock.
struct Busy {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

}  // namespace harness
