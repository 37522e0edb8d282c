// Where a command's time went, and where a change in it went.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "report/views/documents.hpp"
#include "result/kernel_name.hpp"
#include "result/scope.hpp"
#include "stats/centre.hpp"
#include "stats/estimate.hpp"

namespace harness {
namespace {

// Of each table. The result file and the diff's JSON have every row.
constexpr std::size_t kMostRows = 20;

struct Row {
  std::string name;
  double calls = 0;
  double ns = 0;
  const Kernel* kernel = nullptr;
};

// Libraries put what tells their kernels apart at either end of a name.
std::string clipped(std::string name) {
  constexpr std::size_t kStart = 60;
  constexpr std::size_t kEnd = 20;
  const std::size_t kept = kStart + kEnd;
  return name.size() > kept + 3 ? name.replace(kStart, name.size() - kept, "...") : name;
}

std::string share_text(double ns, double whole_ns) {
  return fmt::format("{:.1f}%", 100 * ns / std::max(whole_ns, 1.0));
}

double sum_of(const std::vector<Row>& rows) {
  double ns = 0;
  for (const Row& row : rows) ns += row.ns;
  return ns;
}

Table table_of(std::vector<Row> rows, double whole_ns) {
  std::ranges::stable_sort(rows, std::greater{}, &Row::ns);
  if (rows.size() > kMostRows + 1) {
    Row rest{fmt::format("{} others", rows.size() - kMostRows)};
    for (; rows.size() > kMostRows; rows.pop_back()) {
      rest.calls += rows.back().calls;
      rest.ns += rows.back().ns;
    }
    rows.push_back(rest);
  }
  Table table{{"kernel", "calls", "time", "share", "regs", "local", "shared", "code"}, 1};
  for (const Row& row : rows) {
    const Kernel kernel = row.kernel == nullptr ? Kernel{} : *row.kernel;
    const auto unless_zero = [](std::int64_t count) {
      return count == 0 ? "" : std::to_string(count);
    };
    table.rows.push_back({clipped(row.name), fmt::format("{:.0f}", row.calls), time_text(row.ns),
                          share_text(row.ns, whole_ns), unless_zero(kernel.registers),
                          unless_zero(kernel.local_bytes), unless_zero(kernel.shared_bytes),
                          kernel.code_hash.substr(0, 8)});
  }
  return table;
}

// By NVTX range. Copies are in none.
std::map<std::string, std::vector<Row>> rows_of(const Case& result) {
  std::map<std::string, std::size_t> places;
  std::vector<std::string> names;
  for (const Kernel& kernel : result.kernels) {
    if (places.try_emplace(kernel.name, names.size()).second)
      names.push_back(stable_name(kernel.name));
  }
  names = distinct_names(names);
  std::map<std::string, std::vector<Row>> rows;
  for (const Kernel& kernel : result.kernels) {
    const double calls =
        kernel.run_calls.empty() ? static_cast<double>(kernel.calls) : median(kernel.run_calls);
    rows[kernel.range].push_back({names[places.at(kernel.name)], calls, kernel.total_ns, &kernel});
  }
  for (const Activity& copy : result.profile.value_or(Profile{}).copies) {
    rows[""].push_back(
        {fmt::format("({}, {})", copy.name, bytes_text(static_cast<double>(copy.bytes))),
         static_cast<double>(copy.count), copy.total_ns});
  }
  return rows;
}

Table clocks_of(const Case& result) {
  Table table{{"", "time", "95%"}, 1};
  for (const auto& [timer, name] : {std::pair{Timer::cupti, "GPU busy"}, {Timer::wall, "wall"}}) {
    if (!result.timing->runs.contains(timer)) continue;
    Timing timing = *result.timing;
    timing.timer = timer;
    summarize(timing);
    table.rows.push_back(
        {std::string(name), time_text(timing.time_ns),
         timing.ci95_ns ? "±" + share_text((*timing.ci95_ns)[1] - timing.time_ns, timing.time_ns)
                        : ""});
  }
  const Startup startup = result.startup.value_or(Startup{});
  for (const auto& [name, ns] :
       {std::pair{"start-up, until the GPU's first work", startup.setup_ns},
        {"JIT, in the first run", startup.jit_ns},
        {"JIT, in the last run", startup.jit_warm_ns}}) {
    if (ns > 0) table.rows.push_back({std::string(name), time_text(ns), std::string()});
  }
  if (result.peak_device_bytes > 0) {
    table.rows.push_back({std::string("device memory, at its peak"),
                          bytes_text(static_cast<double>(result.peak_device_bytes)),
                          std::string()});
  }
  return table;
}

std::vector<Cell> cells_of(const PartDiff& part) {
  const auto time = [](double ns) {
    return ns == 0 ? "" : (ns < 0 ? "-" : "") + time_text(std::abs(ns));
  };
  const double lost_ns = std::round(part.new_ns - part.old_ns);
  const Tone tone = part.verdict == Verdict::slower   ? (part.decides ? Tone::bad : Tone::doubtful)
                    : part.verdict == Verdict::faster ? Tone::good
                                                      : Tone::plain;
  const std::string_view verdict =
      part.kind == PartDiff::Kind::rest || part.verdict == Verdict::not_comparable ? ""
      : part.verdict == Verdict::missing                                           ? "gone"
                                         : name_of(part.verdict);
  return {part.kind == PartDiff::Kind::copy ? "(" + part.name + ")" : clipped(part.name),
          part.old_calls == part.new_calls
              ? ""
              : fmt::format("{} -> {}", part.old_calls, part.new_calls),
          time(part.old_ns),
          time(part.new_ns),
          (lost_ns > 0 ? "+" : "") + time(lost_ns),
          part.ratio ? change_text(part.ratio->value) + (part.per_call ? " a call" : "") : "",
          part.ratio ? half_width_text(*part.ratio) : "",
          std::string(part.code == CodeChange::changed ? "changed" : ""),
          {std::string(verdict), tone}};
}

}  // namespace

void add_command(Document& document, const Case& result) {
  if (!result.scope || !result.timing) return;
  const auto ranges = rows_of(result);
  if (ranges.empty()) return;
  document.emplace_back(Heading{"One run of " + to_text(result)});
  if (*result.scope != Scope{}) {
    document.emplace_back(
        Line{fmt::format("GPU busy and the rows cover only {}.", to_text(*result.scope)), 1});
  }
  document.emplace_back(clocks_of(result));
  if (!result.timing->runs.contains(Timer::cupti)) {
    document.emplace_back(Line{"The trace is not whole. This is the work that was seen:", 1});
  }
  std::vector<std::pair<double, std::string>> order;
  double whole_ns = 0;
  for (const auto& [range, rows] : ranges)
    whole_ns += order.emplace_back(sum_of(rows), range).first;
  std::ranges::sort(order, std::greater{});
  for (const auto& [ns, range] : order) {
    if (ranges.size() > 1 || !range.empty()) {
      document.emplace_back(Heading{fmt::format(
          "{}: {}", range.empty() ? "In no range" : "Range " + range, share_text(ns, whole_ns))});
    }
    document.emplace_back(table_of(ranges.at(range), whole_ns));
  }
}

void add_parts(Document& document, const CaseDiff& pair) {
  if (pair.parts.empty()) return;
  document.emplace_back(
      Heading{fmt::format("The parts of {}, by time gained or lost", to_text(*pair.after))});
  Table table{{"part", "calls", "old", "new", "difference", "change", "95%", "code", "verdict"}, 1};
  std::size_t unlisted = 0;
  PartDiff others;
  for (const PartDiff& part : pair.parts) {
    const bool quiet = (part.verdict == Verdict::same || part.verdict == Verdict::inconclusive) &&
                       part.old_calls == part.new_calls;
    if (quiet && table.rows.size() > kMostRows / 2) {
      ++unlisted;
      others.old_ns += part.old_ns;
      others.new_ns += part.new_ns;
    } else {
      table.rows.push_back(cells_of(part));
    }
  }
  const auto add_sum = [&](PartDiff sum, std::string name) {
    sum.kind = PartDiff::Kind::rest;
    sum.name = std::move(name);
    table.rows.push_back(cells_of(sum));
  };
  if (unlisted > 0) add_sum(others, fmt::format("{} with no change shown", unlisted));
  PartDiff total;
  total.ratio = pair.ratio;
  total.old_ns = pair.ratio->old_ns;
  total.new_ns = pair.ratio->new_ns;
  add_sum(total, "GPU busy, their sum");
  if (pair.wall) table.rows.push_back(cells_of(*pair.wall));
  document.emplace_back(std::move(table));
}

}  // namespace harness
