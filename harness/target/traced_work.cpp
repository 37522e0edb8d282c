#include "target/traced_work.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/units.hpp"
#include "config/command.hpp"
#include "cuda/trace/totals.hpp"
#include "diagnose/codes.hpp"
#include "result/kernel_name.hpp"

namespace harness {
namespace {

// Whether `pattern` selects each row.
std::vector<bool> rows_named(const std::vector<Kernel>& kernels, const std::string& pattern) {
  std::map<std::string_view, bool> known;
  std::vector<bool> chosen;
  for (const Kernel& kernel : kernels) {
    const auto [place, added] = known.try_emplace(kernel.name, pattern.empty());
    if (added && !pattern.empty())
      place->second = matches(pattern, kernel.name) || matches(pattern, short_name(kernel.name));
    chosen.push_back(place->second);
  }
  return chosen;
}

struct RowTime {
  std::int64_t calls = 0;
  double ns = 0;
  double longest_ns = 0;
};

// A mean says little of a kernel whose time is mostly one call's.
std::optional<Diagnosis> one_long_call(const Kernel& kernel, const RowTime& time, double busy_ns) {
  constexpr int kFewestCalls = 10;
  constexpr double kLeastShare = 0.1;  // of the busy time
  if (time.calls < kFewestCalls || time.longest_ns < std::max(time.ns / 2, kLeastShare * busy_ns))
    return std::nullopt;
  return diagnose("one_long_call", fmt::format("one call of {} holds {} of {}'s {}", time.calls,
                                               time_text(time.longest_ns), short_name(kernel.name),
                                               time_text(time.ns)));
}

std::string some_of(const std::set<std::string>& names) {
  constexpr int kMost = 10;
  if (names.empty()) return "none";
  return fmt::format("{}{}", fmt::join(names | std::views::take(kMost), ", "),
                     names.size() > kMost ? " and others" : "");
}

}  // namespace

void TracedWork::add(const Outcome& report, std::vector<Busy> records) {
  const std::vector<Activity> its_copies = report.profile.value_or(Profile{}).copies;
  remove_waiting(records);
  for (Busy each : records) {
    if (each.row >= (each.copy ? its_copies.size() : report.kernels.size())) continue;
    each.row += each.copy ? copies.size() : kernels.size();
    busy.push_back(each);
  }
  kernels.insert(kernels.end(), report.kernels.begin(), report.kernels.end());
  copies.insert(copies.end(), its_copies.begin(), its_copies.end());
}

double add_selected_work(const TracedWork& work, const Scope& asked, Outcome& outcome) {
  Scope& scope = outcome.scope = asked;
  scope.profiler = scope.range.empty() && std::ranges::any_of(work.busy, &Busy::profiled);
  const std::vector<bool> named = rows_named(work.kernels, scope.kernel);
  std::vector<Busy> selected = work.busy;
  std::erase_if(selected, [&](const Busy& each) {
    return (!scope.range.empty() && !each.in_range) || (scope.profiler && !each.profiled) ||
           (each.copy ? !scope.kernel.empty() : !named[each.row]);
  });

  // A row's launches have one origin, so a row is selected whole or not at all.
  std::map<std::pair<bool, std::uint32_t>, RowTime> times;
  const std::vector<double> shares = shares_of(selected);
  double busy_ns = 0;
  for (const auto& [each, ns] : std::views::zip(selected, shares)) {
    RowTime& time = times[{each.copy, each.row}];
    time = {time.calls + 1, time.ns + ns, std::max(time.longest_ns, ns)};
    busy_ns += ns;
  }
  Totals totals;
  for (const auto& [place, time] : times) {
    const auto [copy, row] = place;
    if (copy) {
      totals.add(
          Activity{work.copies[row].name, time.calls, std::round(time.ns), work.copies[row].bytes});
      continue;
    }
    Kernel kernel = work.kernels[row];
    kernel.total_ns = std::round(time.ns);
    totals.add(kernel);
    if (auto note = one_long_call(kernel, time, busy_ns)) outcome.notes.push_back(std::move(*note));
  }
  outcome.kernels = totals.kernels();
  if (!totals.copies().empty()) outcome.profile.emplace().copies = totals.copies();
  return std::round(busy_ns);
}

Failure nothing_selected(const TracedWork& work, const Scope& scope) {
  std::set<std::string> ranges;
  std::set<std::string> names;
  for (const Kernel& kernel : work.kernels) {
    if (!kernel.range.empty()) ranges.insert(kernel.range);
    names.insert(short_name(kernel.name));
  }
  if (!scope.range.empty() && std::ranges::none_of(work.busy, &Busy::in_range)) {
    return {Fault::nothing_selected, fmt::format("nothing was launched in an NVTX range called "
                                                 "'{}'. The innermost ranges of kernels: {}",
                                                 scope.range, some_of(ranges))};
  }
  return {Fault::nothing_selected,
          fmt::format("no kernel{} matches /{}/. The program's kernels: {}",
                      !scope.range.empty() ? " in the range"
                      : scope.profiler     ? " after cudaProfilerStart"
                                           : "",
                      scope.kernel, some_of(names))};
}

}  // namespace harness
