#include "compare/kernel_evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.hpp"

namespace harness {
namespace {

using Lines = std::vector<std::string>;
using Counts = std::map<std::string, std::int64_t>;

template <class T>
T most(const Geometries& kernel, T Kernel::* member) {
  T found{};
  for (const Kernel* each : kernel) found = std::max(found, each->*member);
  return found;
}

// Counts come from files, and their sums must not overflow.
std::int64_t bounded(std::int64_t count) { return std::clamp<std::int64_t>(count, 0, INT32_MAX); }

auto shapes_of(const Geometries& kernel) {
  std::set<std::pair<decltype(Kernel::grid), decltype(Kernel::block)>> all;
  for (const Kernel* each : kernel) all.emplace(each->grid, each->block);
  return all;
}

std::string geometry_text(const Geometries& kernel) {
  const auto all = shapes_of(kernel);
  return fmt::format("{} blocks of {}{}", shape_text(all.begin()->first),
                     shape_text(all.begin()->second), all.size() > 1 ? " and others" : "");
}

std::string resource_changes(const Geometries& was, const Geometries& is) {
  Lines changes;
  const auto differ = [&](const char* what, const auto& of) {
    if (of(was) != of(is)) changes.push_back(fmt::format("{} {} -> {}", what, of(was), of(is)));
  };
  const auto largest = [](auto member) {
    return [member](const Geometries& side) { return most(side, member); };
  };
  differ("registers", largest(&Kernel::registers));
  differ("local (spill) bytes", largest(&Kernel::local_bytes));
  differ("shared bytes", largest(&Kernel::shared_bytes));
  if (most(was, &Kernel::occupancy) > 0 && most(is, &Kernel::occupancy) > 0) {
    differ("occupancy", [](const Geometries& side) {
      return fmt::format("{:.0f}%", 100 * most(side, &Kernel::occupancy));
    });
  }
  differ("calls", calls_of);
  if (shapes_of(was) != shapes_of(is)) {
    changes.push_back(fmt::format("geometry {} -> {}", geometry_text(was), geometry_text(is)));
  }
  return fmt::to_string(fmt::join(changes, ", "));
}

struct Count {
  std::string name;
  std::int64_t was = 0;
  std::int64_t is = 0;
};

// The largest difference first.
std::vector<Count> counts_that_differ(const Counts& was, const Counts& is) {
  std::map<std::string, Count> both;
  for (const auto& [name, count] : was) both[name].was = bounded(count);
  for (const auto& [name, count] : is) both[name].is = bounded(count);
  std::vector<Count> counts;
  for (const auto& [name, count] : both) {
    if (count.was != count.is) counts.push_back({name, count.was, count.is});
  }
  std::ranges::stable_sort(counts, {}, [](const Count& it) { return -std::abs(it.is - it.was); });
  return counts;
}

std::string opcodes_text(const std::vector<Count>& counts, int sign, const char* word) {
  constexpr std::size_t kMost = 4;
  Lines parts;
  for (const Count& each : counts) {
    const std::int64_t count = sign * (each.is - each.was);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, each.name));
  }
  if (parts.empty()) return {};
  const bool more = parts.size() > kMost;
  if (more) parts.resize(kMost);
  return fmt::format("; {}: {}{}", word, fmt::join(parts, ", "), more ? " and others" : "");
}

std::string code_changes(const Kernel& was, const Kernel& is) {
  if (was.instructions.empty() || is.instructions.empty()) return "code changed";
  const std::vector<Count> opcodes = counts_that_differ(was.opcodes, is.opcodes);
  Lines classes;
  for (const Count& each : counts_that_differ(was.instructions, is.instructions)) {
    classes.push_back(fmt::format("{} {} -> {}", each.name, each.was, each.is));
  }
  if (classes.empty() && opcodes.empty()) {
    return fmt::format("code changed in the order or the operands of its {} instructions",
                       instruction_count(is));
  }
  return fmt::format("code changed, {} -> {} instructions{}{}{}", instruction_count(was),
                     instruction_count(is),
                     classes.empty() ? "" : fmt::format(" ({})", fmt::join(classes, ", ")),
                     opcodes_text(opcodes, 1, "came"), opcodes_text(opcodes, -1, "went"));
}

// A percentage must move by five points, and any other counter by a tenth.
std::string counter_changes(const Kernel& was, const Kernel& is) {
  Lines changes;
  if (was.bottleneck && is.bottleneck) {
    const auto text = [](const Bottleneck& it) {
      return fmt::format("{} ({})", it.bound, it.cause.code);
    };
    if (text(*was.bottleneck) != text(*is.bottleneck)) {
      changes.push_back(
          fmt::format("bound by {} -> {}", text(*was.bottleneck), text(*is.bottleneck)));
    }
  }
  for (const auto& [name, now] : is.counters) {
    if (!was.counters.contains(name)) continue;
    const double then = was.counters.at(name);
    const double least = name.ends_with("_pct")     ? 5
                         : name.ends_with("_bytes") ? std::max(std::max(then, now) / 10, 1e6)
                                                    : std::max(then, now) / 10;
    if (std::abs(now - then) <= least) continue;
    changes.push_back(fmt::format("{} {:.3g} -> {:.3g}", name, then, now));
  }
  return fmt::to_string(fmt::join(changes, ", "));
}

bool is_reordered(const KernelPair& pair) {
  if (code_change_of(pair) != CodeChange::changed) return false;
  const Kernel& was = *pair.before.front();
  const Kernel& is = *pair.after.front();
  return !is.instructions.empty() && was.instructions == is.instructions &&
         was.opcodes == is.opcodes;
}

double change_of(const KernelPair& pair) { return time_of(pair.after) - time_of(pair.before); }

}  // namespace

std::int64_t calls_of(const Geometries& kernel) {
  std::int64_t calls = 0;
  for (const Kernel* each : kernel) calls += bounded(each->calls);
  return calls;
}

Lines changes_in(const KernelPair& pair) {
  if (pair.before.empty()) return {"kernel added: " + pair.label};
  if (pair.after.empty()) return {"kernel gone: " + pair.label};
  const Kernel& was = *pair.before.front();
  const Kernel& is = *pair.after.front();
  Lines lines;
  for (const std::string& text :
       {resource_changes(pair.before, pair.after),
        code_change_of(pair) == CodeChange::changed ? code_changes(was, is) : "",
        counter_changes(was, is)}) {
    if (!text.empty()) lines.push_back(fmt::format("kernel {}: {}", pair.label, text));
  }
  return lines;
}

Lines changes_among(const std::vector<KernelPair>& pairs) {
  Lines each;
  Lines others;     // without those of the kernels that were only reordered
  Lines reordered;  // their labels
  for (const KernelPair& pair : pairs) {
    const Lines changes = changes_in(pair);
    each.insert(each.end(), changes.begin(), changes.end());
    if (changes.size() == 1 && is_reordered(pair)) {
      reordered.push_back(pair.label);
    } else {
      others.insert(others.end(), changes.begin(), changes.end());
    }
  }
  // A new compiler does that to nearly every kernel of a program.
  constexpr std::size_t kMostApart = 3;
  if (reordered.size() <= kMostApart) return each;
  others.insert(
      others.begin(),
      fmt::format("code changed in the order or the operands of the instructions of {} kernels: {}",
                  reordered.size(), fmt::join(reordered, ", ")));
  return others;
}

std::string code_text(const KernelPair& pair) {
  constexpr std::array kVerdicts{
      "", "; its code is identical, so look at the driver, the clock or the launch",
      "; its code changed"};
  return kVerdicts[static_cast<std::size_t>(code_change_of(pair))];
}

std::string time_and_code_text(const KernelPair& pair) {
  const auto time = [](const Geometries& side) {
    return side.empty() ? "none" : time_text(time_of(side));
  };
  return fmt::format("{} -> {}{}", time(pair.before), time(pair.after), code_text(pair));
}

Lines where_time_went(const std::vector<KernelPair>& pairs, double change_ns) {
  constexpr double kNotable = 0.1;  // of the change
  constexpr std::size_t kMost = 5;
  const auto counts_each_run = [](const KernelPair& pair) {
    return !pair.after.empty() && !pair.after.front()->run_calls.empty();
  };
  if (std::ranges::any_of(pairs, counts_each_run)) return {};
  const char* verb = change_ns > 0 ? "went to" : "was saved in";
  std::vector<const KernelPair*> largest;
  double in_kernels_ns = 0;
  for (const KernelPair& pair : pairs) {
    in_kernels_ns += change_of(pair);
    if (change_of(pair) / change_ns >= kNotable) largest.push_back(&pair);
  }
  std::ranges::stable_sort(largest, {},
                           [&](const KernelPair* it) { return -change_of(*it) / change_ns; });
  largest.resize(std::min(largest.size(), kMost));
  Lines lines;
  for (const KernelPair* pair : largest) {
    lines.push_back(fmt::format("{} {} kernel {}: {}", time_text(std::abs(change_of(*pair))), verb,
                                pair->label, time_and_code_text(*pair)));
  }
  if (in_kernels_ns / change_ns < 0.5) {
    lines.push_back(fmt::format("{} {} copies, the gaps between kernels or the host",
                                time_text(std::abs(change_ns - in_kernels_ns)), verb));
  }
  return lines;
}

bool spills_more(const KernelPair& pair) {
  return most(pair.after, &Kernel::local_bytes) > most(pair.before, &Kernel::local_bytes);
}

}  // namespace harness
