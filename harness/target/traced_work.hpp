// The kernels and copies of one run of a program, and the part of them that is judged.
#pragma once

#include <vector>

#include "protocol/injection.hpp"
#include "protocol/messages.hpp"

namespace harness {

// Of all the run's processes.
struct TracedWork {
  std::vector<Kernel> kernels;
  std::vector<Activity> copies;
  std::vector<Busy> busy;  // each indexes one of the lists above

  // Adds a process: the rows of its report, and its own records, which index those.
  void add(const Outcome& report, std::vector<Busy> records);
};

// Sets the outcome's scope, kernels and copies to what `asked` selects, and notes a call that holds
// most of a kernel's time. Their times add up to the busy time, which is returned. Without a range,
// a program that launches anything after cudaProfilerStart has chosen its own part.
double add_selected_work(const TracedWork& work, const Scope& asked, Outcome& outcome);

// For a scope that selects nothing: says so, and what there is.
Failure nothing_selected(const TracedWork& work, const Scope& scope);

}  // namespace harness
