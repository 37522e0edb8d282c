#include "cuda/trace/totals.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace harness {
namespace {

constexpr std::size_t kMostRows = 2000;

auto size_of(const Kernel& kernel) {
  return std::tuple(volume_of(kernel.grid) * volume_of(kernel.block), kernel.grid, kernel.block);
}

}  // namespace

void add_any_launches(Kernel& sum, const Kernel& more) {
  add_launches(sum, more);
  sum.registers = std::max(sum.registers, more.registers);
  sum.local_bytes = std::max(sum.local_bytes, more.local_bytes);
  sum.shared_bytes = std::max(sum.shared_bytes, more.shared_bytes);
  if (size_of(more) > size_of(sum)) std::tie(sum.grid, sum.block) = std::tie(more.grid, more.block);
}

void Totals::add(const Kernel& kernel) {
  const auto [place, added] = kernels_.try_emplace(key_of(kernel, Rows::of_program), kernel);
  if (!added) add_any_launches(place->second, kernel);
}

void Totals::add(const Activity& copy) {
  Activity& sum = copies_[copy.name];
  sum = {copy.name, sum.count + copy.count, sum.total_ns + copy.total_ns, sum.bytes + copy.bytes};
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

void remove_waiting(std::span<Busy> work) {
  std::ranges::sort(work, {}, [](const Busy& it) { return std::pair(it.start_ns, it.end_ns); });
  std::map<std::uint32_t, std::uint64_t> free_ns;  // of each stream
  for (Busy& each : work) {
    if (each.in_graph) continue;
    std::uint64_t& free = free_ns[each.stream];
    each.start_ns = std::clamp(free, each.start_ns, each.end_ns);
    free = std::max(free, each.end_ns);
  }
}

std::vector<double> shares_of(std::span<const Busy> work) {
  std::vector<std::tuple<std::uint64_t, int, std::uint32_t>> edges;  // time, +1 or -1, and whose
  edges.reserve(2 * work.size());
  for (std::uint32_t i = 0; i < work.size(); ++i) {
    edges.emplace_back(work[i].start_ns, 1, i);
    edges.emplace_back(work[i].end_ns, -1, i);
  }
  std::ranges::sort(edges);
  std::vector<double> shares(work.size());
  double earned_ns = 0;  // by something that had run all along
  std::uint64_t last_ns = 0;
  int running = 0;
  for (const auto& [ns, step, index] : edges) {
    if (running > 0) earned_ns += static_cast<double>(ns - last_ns) / running;
    shares[index] -= step * earned_ns;
    running += step;
    last_ns = ns;
  }
  return shares;
}

std::int64_t peak_bytes_of(std::vector<std::vector<MemoryChange>> processes) {
  std::vector<std::pair<std::uint64_t, std::int64_t>> steps;  // time and growth
  for (std::vector<MemoryChange>& changes : processes) {
    if (changes.empty()) continue;
    std::ranges::stable_sort(changes, {}, &MemoryChange::time_ns);
    changes.push_back({changes.back().time_ns});
    std::map<std::uint64_t, std::int64_t> held;  // by address
    for (const auto& [ns, address, bytes] : changes) {
      if (address == 0) {
        for (const auto& each : std::exchange(held, {})) steps.emplace_back(ns, -each.second);
      } else {
        steps.emplace_back(ns, bytes - std::exchange(held[address], bytes));
      }
    }
  }
  std::ranges::stable_sort(steps, {}, [](const auto& step) { return step.first; });
  std::int64_t now = 0;
  std::int64_t peak = 0;
  for (const auto& step : steps) peak = std::max(peak, now += step.second);
  return peak;
}

}  // namespace harness
