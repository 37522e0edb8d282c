// What tracing saw, as plain data, and what can be concluded from it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "result/case.hpp"

namespace harness {

struct Span {
  enum class Kind { kernel, copy, api, jit, unified_memory };
  Kind kind = Kind::kernel;
  std::string_view name{};  // lives as long as the process; a kernel's is mangled
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t lane = 0;         // the stream, or the host thread
  std::uint32_t correlation = 0;  // of a kernel with the call that launched it
  bool in_graph = false;
  std::int64_t bytes = 0;
  std::int64_t count = 1;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  int registers = 0;
  std::int64_t local_bytes = 0;
  std::int64_t shared_bytes = 0;

  double duration_ns() const { return static_cast<double>(end_ns - start_ns); }
};

struct Trace {
  std::vector<Span> spans;       // by start
  std::int64_t grown_bytes = 0;  // device memory allocated and not freed
  std::int64_t peak_bytes = 0;   // the most that this was at any moment
  bool complete = true;
};

// Takes spans in the order of their starts.
struct Coverage {
  std::uint64_t first_ns = 0;
  std::uint64_t last_ns = 0;
  std::uint64_t busy_ns = 0;

  void add(std::uint64_t start_ns, std::uint64_t end_ns) {
    if (first_ns == 0) first_ns = start_ns;
    if (end_ns <= last_ns) return;
    busy_ns += end_ns - std::max(start_ns, last_ns);
    last_ns = end_ns;
  }
};

template <class Key, class Total>
std::vector<Total> longest_first(std::map<Key, Total> totals) {
  std::vector<Total> list;
  list.reserve(totals.size());
  for (auto& entry : totals) list.push_back(std::move(entry.second));
  std::stable_sort(list.begin(), list.end(),
                   [](const Total& a, const Total& b) { return a.total_ns > b.total_ns; });
  return list;
}

// One launch, under its mangled name.
Kernel kernel_of(const Span& span);
// Adds the calls and the times of `more`.
void add_launches(Kernel& sum, const Kernel& more);

// The functions below that speak of samples need the worker's `mark` kernel before and after each.

struct Samples {
  Run spans;  // from the first start to the last end of each one's device work; 0 without any
  Run busy;   // without the gaps
  std::map<std::string, Run> kernels;  // each one's total, by `launch_key_of`
};
Samples samples_of(const Trace& trace);

// For how long any of the plugin's kernels or copies was running.
double busy_ns(const Trace& trace);

// CUPTI rescales the GPU's ticks to the host's clock, so equal lengths can differ by a nanosecond
// or two. The median must see them as ties.
double on_tick(double ns, double tick_ns);

// Whether work on another stream ran outside the marks of every sample.
bool escapes_marks(const Trace& trace);

// Whether the one sample's work was all in the marks' stream. A graph's branches may run side by
// side, whatever stream their records name.
bool keeps_to_one_stream(const Trace& trace);

// The plugin's kernels and copies.
std::int64_t count_operations(const Trace& trace);

// The plugin's kernels by name and geometry, longest first, without their occupancy.
std::vector<Kernel> kernels_of(const Trace& trace);

// Spans of one kind by name, longest first.
std::vector<Activity> activities_of(const Trace& trace, Span::Kind kind);

double jit_ns(const Trace& trace);

// In the Trace Event format, which Perfetto opens.
std::string timeline_json(const std::vector<Span>& spans);

}  // namespace harness
