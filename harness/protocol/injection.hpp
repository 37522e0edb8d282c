// What the harness and the libraries that it puts into a command agree on. They write into a
// folder, and each process's files have a stem of their own.
#pragma once

#include <cstdint>

namespace harness {

// Names the folder.
inline constexpr const char* kFolderVariable = "HARNESS_TRACE_FOLDER";
// Asks for every cubin. Those that the program loads by cuModuleLoad are always written.
inline constexpr const char* kCubinsVariable = "HARNESS_TRACE_CUBINS";
// Names the NVTX range whose work is marked.
inline constexpr const char* kRangeVariable = "HARNESS_TRACE_RANGE";

// A Traced, from the process's first work on the GPU. It has no outcome until the process exits.
// A kernel's `code_hash` is the name of its cubin's file, where that is known.
inline constexpr const char* kReportExtension = ".json";
// A Busy for each kernel and copy, in any order.
inline constexpr const char* kBusyExtension = ".busy";
// A MemoryChange for each allocation and release, in any order.
inline constexpr const char* kMemoryExtension = ".memory";
// One module that the process loaded.
inline constexpr const char* kCubinExtension = ".cubin";
// The libraries in a process under a sanitizer, a path on each line.
inline constexpr const char* kWitnessExtension = ".libraries";

// One kernel or copy. Times here are on the system's real-time clock.
struct Busy {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t row = 0;  // among the report's kernels, or among its copies
  std::uint32_t stream = 0;
  bool copy = false;
  bool in_graph = false;
  bool in_range = false;  // it was launched inside the range that kRangeVariable names
  bool profiled = false;  // it was launched between cudaProfilerStart and cudaProfilerStop
};

// An allocation of device memory, or with no bytes its release. Address 0 releases them all.
struct MemoryChange {
  std::uint64_t time_ns = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
};

}  // namespace harness
