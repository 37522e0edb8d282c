#include "result/launch_key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace harness {
namespace {

// `key` identifies a row, and `join` adds a later row of that key to an earlier one.
template <class Row>
void join_rows(std::vector<Row>& rows, const std::vector<Row>& more, auto key, auto join) {
  std::map<decltype(key(Row{})), std::size_t> places;
  for (std::size_t i = 0; i < rows.size(); ++i) places.try_emplace(key(rows[i]), i);
  for (const Row& now : more) {
    const auto [place, added] = places.try_emplace(key(now), rows.size());
    if (added) rows.emplace_back(now).run_ns.clear();
    join(rows[place->second], now);
  }
}

// Pads with zeros, or cuts, so that `more` starts at index `runs`.
void append_at(std::vector<double>& values, std::size_t runs, const std::vector<double>& more) {
  values.resize(runs);
  values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

KernelKey key_of(const Kernel& kernel, Rows rows) {
  if (rows == Rows::of_launch) return {kernel.name, kernel.grid, kernel.block};
  return {.name = kernel.name, .range = kernel.range, .code_hash = kernel.code_hash};
}

std::string launch_key_of(const KernelKey& key) {
  return fmt::format(
      "{:x}", std::hash<std::string>()(fmt::format("{} {} {}", key.name, key.grid, key.block)));
}

std::string launch_key_of(const Kernel& kernel) {
  return launch_key_of(key_of(kernel, Rows::of_launch));
}

void renew_kernels(std::vector<Kernel>& kernels, std::vector<Kernel> seen) {
  std::map<KernelKey, std::vector<double>> runs;
  for (Kernel& kernel : kernels) runs[key_of(kernel, Rows::of_launch)] = std::move(kernel.run_ns);
  for (Kernel& kernel : seen) kernel.run_ns = std::move(runs[key_of(kernel, Rows::of_launch)]);
  kernels = std::move(seen);
}

void append_runs(Case& to, std::size_t runs, const Case& more, std::size_t more_runs) {
  const Rows rows = to.scope ? Rows::of_program : Rows::of_launch;
  const auto key = [&](const Kernel& kernel) { return key_of(kernel, rows); };
  join_rows(to.kernels, more.kernels, key, [&](Kernel& kernel, const Kernel& now) {
    if (rows == Rows::of_launch) return append_at(kernel.run_ns, kernel.run_ns.size(), now.run_ns);
    kernel.run_calls.resize(std::min(kernel.run_calls.size(), kernel.run_ns.size()));
    append_at(kernel.run_ns, runs, now.run_ns);
    append_at(kernel.run_calls, runs, now.run_calls);
    kernel.calls = now.calls;
    kernel.min_ns = std::min(kernel.min_ns, now.min_ns);
    kernel.max_ns = std::max(kernel.max_ns, now.max_ns);
  });
  if (rows == Rows::of_launch) return;
  for (Kernel& kernel : to.kernels) {
    kernel.run_ns.resize(runs + more_runs);
    kernel.run_calls.resize(runs + more_runs);
  }
  if (!to.profile && !more.profile) return;
  std::vector<Activity>& copies = (to.profile ? *to.profile : to.profile.emplace()).copies;
  const std::vector<Activity> more_copies = more.profile.value_or(Profile{}).copies;
  const auto lacks_runs = [](const Activity& copy) {
    return copy.run_ns.empty();
  };  // in release 0.2.0
  const bool unknown =
      std::ranges::any_of(copies, lacks_runs) || std::ranges::any_of(more_copies, lacks_runs);
  join_rows(
      copies, more_copies, [](const Activity& copy) { return copy.name; },
      [&](Activity& copy, const Activity& now) {
        append_at(copy.run_ns, runs, now.run_ns);
        copy.count = now.count;
        copy.bytes = now.bytes;
      });
  for (Activity& copy : copies) copy.run_ns.resize(unknown ? 0 : runs + more_runs);
}

}  // namespace harness
