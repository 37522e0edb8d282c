// Sums of kernels and copies that stay small, however many launches and processes go into them.
#pragma once

#include <map>

#include "cuda/trace/trace.hpp"
#include "protocol/injection.hpp"
#include "result/launch_key.hpp"

namespace harness {

class Totals {
 public:
  // A kernel has one row in each NVTX range, with the largest of its geometries.
  void add(const Kernel& kernel);
  void add(const Activity& copy);
  // Of a kernel or a copy.
  void add(const Span& span, const std::string& range);

  // Both are longest first. Kernels lose their ranges where those would make too many rows.
  std::vector<Kernel> kernels() const;
  std::vector<Activity> copies() const;

 private:
  std::map<KernelKey, Kernel> kernels_;
  std::map<std::string, Activity> copies_;
};

// For how long anything was running, with overlaps counted once.
Coverage coverage_of(std::vector<Busy> times);

}  // namespace harness
