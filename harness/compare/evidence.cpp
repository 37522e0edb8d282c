#include "compare/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/units.hpp"
#include "compare/kernel_evidence.hpp"
#include "result/kernel_name.hpp"
#include "stats/centre.hpp"
#include "stats/levels.hpp"

namespace harness {
namespace {

using Lines = std::vector<std::string>;

void compare_findings(const Case& before, const Case& after, Lines& lines) {
  const auto only_in = [&](const Case& own, const Case& other, const char* word) {
    for (const Finding& finding : findings_only_in(own, other)) {
      lines.push_back(fmt::format("{}: {} in {}", word, finding.kind, place_of(finding)));
    }
  };
  only_in(after, before, "new finding");
  only_in(before, after, "finding gone");
}

void compare_metrics(const Case& before, const Case& after, Lines& lines) {
  if (before.status != Status::ok || after.status != Status::ok ||
      before.metrics == after.metrics) {
    return;
  }
  Params names = before.metrics;
  names.insert(after.metrics.begin(), after.metrics.end());
  for (const auto& entry : names) {
    const auto text = [&](const Case& side) {
      return side.metrics.contains(entry.first) ? to_text(side.metrics.at(entry.first))
                                                : "not recorded";
    };
    if (text(before) != text(after)) {
      lines.push_back(fmt::format("metric {}: {} -> {}", entry.first, text(before), text(after)));
    }
  }
}

void compare_errors(const Case& before, const Case& after, Lines& lines) {
  constexpr double kNotable = 2;
  for (const auto& [name, is] : after.worst_error) {
    const auto was = before.worst_error.find(name);
    if (was == before.worst_error.end() || was->second == is ||
        std::max(was->second, is) < kNotable * std::min(was->second, is)) {
      continue;
    }
    lines.push_back(fmt::format("worst error of {}: {:.3g} -> {:.3g}", name, was->second, is));
  }
}

void compare_kernels(const Case& before, const Case& after, const std::vector<KernelPair>& pairs,
                     Lines& lines) {
  if (before.kernels.empty() != after.kernels.empty() && before.status == after.status) {
    lines.push_back(fmt::format("kernels: not recorded on the {} side",
                                before.kernels.empty() ? "old" : "new"));
  }
  if (before.kernels.empty() || after.kernels.empty()) return;
  for (std::string& line : changes_among(pairs)) lines.push_back(std::move(line));
}

// A clock that moved is shown where the time moved with it.
void compare_clocks(const Timing& was, const Timing& is, Lines& lines) {
  constexpr double kLeast = 1.005;
  if (was.sm_clock_mhz.empty() || is.sm_clock_mhz.empty()) return;
  const double old_mhz = median({was.sm_clock_mhz.begin(), was.sm_clock_mhz.end()});
  const double new_mhz = median({is.sm_clock_mhz.begin(), is.sm_clock_mhz.end()});
  if ((old_mhz > new_mhz * kLeast && is.time_ns > was.time_ns * kLeast) ||
      (new_mhz > old_mhz * kLeast && was.time_ns > is.time_ns * kLeast)) {
    lines.push_back(fmt::format("the GPU's clock: {:.0f} -> {:.0f} MHz", old_mhz, new_mhz));
  }
}

// Start-up is measured once, so only large changes are shown.
void compare_startups(const Startup& was, const Startup& is, Lines& lines) {
  const auto differ = [&](const char* what, double old_ns, double new_ns, double least_ns) {
    if (std::abs(new_ns - old_ns) < std::max(least_ns, 2 * std::min(old_ns, new_ns))) return;
    lines.push_back(fmt::format("{}: {} -> {}", what, old_ns == 0 ? "none" : time_text(old_ns),
                                new_ns == 0 ? "none" : time_text(new_ns)));
  };
  differ("JIT", was.jit_ns, is.jit_ns, 1);
  differ("plugin load", was.load_ns, is.load_ns, 200e6);
  differ("set-up", was.setup_ns, is.setup_ns, 200e6);
  differ("first launch, beyond a steady one",
         std::max(0.0, was.first_launch_ns - was.steady_launch_ns),
         std::max(0.0, is.first_launch_ns - is.steady_launch_ns), 200e6);
}

}  // namespace

std::vector<Finding> findings_only_in(const Case& own, const Case& other) {
  const auto identity = [](const Finding& it) {
    return std::tuple(it.kind, stable_name(it.function), it.file, it.line, it.buffer);
  };
  std::set<decltype(identity({}))> known;
  for (const Finding& each : other.findings) known.insert(identity(each));
  std::vector<Finding> lone = own.findings;
  std::erase_if(lone, [&](const Finding& each) { return known.contains(identity(each)); });
  return lone;
}

std::string memory_change_text(const Case& before, const Case& after) {
  const auto was = static_cast<double>(before.peak_device_bytes);
  const auto is = static_cast<double>(after.peak_device_bytes);
  if (was == 0 || is == 0 || bytes_text(was) == bytes_text(is)) return {};
  return fmt::format("peak device memory: {} -> {}", bytes_text(was), bytes_text(is));
}

Lines evidence_between(const Case& before, const Case& after,
                       const std::vector<KernelPair>& pairs) {
  Lines lines;
  for (const auto& [side, each] : {std::pair{"old", &before}, {"new", &after}}) {
    if (!each->timing) continue;
    if (const std::string text = two_levels_text(*each->timing, each->timing->timer); !text.empty())
      lines.push_back(fmt::format("the {} side has {}", side, text));
  }
  compare_findings(before, after, lines);
  compare_metrics(before, after, lines);
  compare_errors(before, after, lines);
  compare_kernels(before, after, pairs, lines);
  if (const std::string memory = memory_change_text(before, after); !memory.empty())
    lines.push_back(memory);
  if (before.timing && after.timing) compare_clocks(*before.timing, *after.timing, lines);
  if (before.startup && after.startup) compare_startups(*before.startup, *after.startup, lines);
  return lines;
}

}  // namespace harness
