// Sums of a program's kernels, copies and memory, over any number of launches and processes.
#pragma once

#include <map>
#include <span>

#include "cuda/trace/trace.hpp"
#include "protocol/injection.hpp"
#include "result/launch_key.hpp"

namespace harness {

// As `add_launches`, and keeps the largest geometry and resources.
void add_any_launches(Kernel& sum, const Kernel& more);

class Totals {
 public:
  // A kernel has one row in each NVTX range, with the largest of its geometries.
  void add(const Kernel& kernel);
  void add(const Activity& copy);

  // Both are longest first. Kernels lose their ranges where those would make too many rows.
  std::vector<Kernel> kernels() const;
  std::vector<Activity> copies() const;

 private:
  std::map<KernelKey, Kernel> kernels_;
  std::map<std::string, Activity> copies_;
};

// Takes one process's work. A kernel that starts before the last one in its stream has ended, by a
// programmatic dependent launch, is taken to wait for that one, and starts at its end instead. A
// graph's records are left alone, since its branches may run side by side under one stream's name.
void remove_waiting(std::span<Busy> work);

// The time of each, where those that run at once share that time equally. So the sum is the time
// for which any was running.
std::vector<double> shares_of(std::span<const Busy> work);

// The most bytes that were held at once. There is a list for each process, whose last change frees
// all that it still holds.
std::int64_t peak_bytes_of(std::vector<std::vector<MemoryChange>> processes);

}  // namespace harness
