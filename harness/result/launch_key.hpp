// What makes a kernel's row the same row in another run, process or file of one build. Rows of
// different builds are paired by compare/kernel_pairs.
#pragma once

#include "result/case.hpp"

namespace harness {

struct KernelKey {
  std::string name;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::string range{};
  std::string code_hash{};
  auto operator<=>(const KernelKey&) const = default;
};

// One launch has a row for each geometry of a kernel. A program may use any number of geometries,
// so it has a row for each NVTX range instead, and for each code that was loaded under the name.
enum class Rows { of_launch, of_program };

KernelKey key_of(const Kernel& kernel, Rows rows);

// The key of a launch's row as a short text, for messages between processes.
std::string launch_key_of(const KernelKey& key);
std::string launch_key_of(const Kernel& kernel);

// Replaces `kernels` by those that were seen afresh, which take over the earlier runs.
void renew_kernels(std::vector<Kernel>& kernels, std::vector<Kernel> seen);

// Appends the `more_runs` runs of `more` to the `runs` runs of `to`. A program's kernel or copy
// took no time in the runs that lack it. Its row stays the first one, whose code was read, but
// takes the latest count of calls, since a first run may be the one that tunes.
void append_runs(Case& to, std::size_t runs, const Case& more, std::size_t more_runs);

}  // namespace harness
