#include "cuda/trace/totals.hpp"

#include <algorithm>
#include <tuple>

namespace harness {
namespace {

constexpr std::size_t kMostRows = 2000;

auto size_of(const Kernel& kernel) {
  return std::tuple(volume_of(kernel.grid) * volume_of(kernel.block), kernel.grid, kernel.block);
}

}  // namespace

void Totals::add(const Kernel& kernel) {
  const auto [place, added] = kernels_.try_emplace(key_of(kernel, Rows::of_program), kernel);
  if (added) return;
  Kernel& sum = place->second;
  add_launches(sum, kernel);
  sum.registers = std::max(sum.registers, kernel.registers);
  sum.local_bytes = std::max(sum.local_bytes, kernel.local_bytes);
  sum.shared_bytes = std::max(sum.shared_bytes, kernel.shared_bytes);
  if (size_of(kernel) > size_of(sum))
    std::tie(sum.grid, sum.block) = std::tie(kernel.grid, kernel.block);
}

void Totals::add(const Activity& copy) {
  Activity& sum = copies_[copy.name];
  sum = {copy.name, sum.count + copy.count, sum.total_ns + copy.total_ns, sum.bytes + copy.bytes};
}

void Totals::add(const Span& span, const std::string& range) {
  if (span.kind == Span::Kind::copy) {
    return add(Activity{std::string(span.name), 1, span.duration_ns(), span.bytes});
  }
  Kernel kernel = kernel_of(span);
  kernel.range = range;
  add(kernel);
}

std::vector<Kernel> Totals::kernels() const {
  if (kernels_.size() <= kMostRows) return longest_first(kernels_);
  Totals ungrouped;
  for (const auto& entry : kernels_) {
    Kernel kernel = entry.second;
    kernel.range.clear();
    ungrouped.add(kernel);
  }
  return longest_first(std::move(ungrouped.kernels_));
}

std::vector<Activity> Totals::copies() const { return longest_first(copies_); }

Coverage coverage_of(std::vector<Busy> times) {
  std::ranges::sort(times, {}, &Busy::start_ns);
  Coverage coverage;
  for (const Busy& each : times) coverage.add(each.start_ns, each.end_ns);
  return coverage;
}

}  // namespace harness
