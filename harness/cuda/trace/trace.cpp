#include "cuda/trace/trace.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "result/launch_key.hpp"

namespace harness {
namespace {

using Kind = Span::Kind;

constexpr std::size_t kMaxTimelineSpans = 50'000;

bool is_own(const Span& span) {
  return span.kind == Kind::kernel && span.name.starts_with("_ZN7harness6worker");
}

bool is_mark(const Span& span) { return span.name == "_ZN7harness6worker4markEv"; }

bool is_work(const Span& span) {
  return (span.kind == Kind::kernel || span.kind == Kind::copy) && !is_own(span);
}

KernelKey key_of(const Span& span) { return {std::string(span.name), span.grid, span.block}; }

std::string readable(const Span& span) { return demangled(std::string(span.name)); }

}  // namespace

Samples samples_of(const Trace& trace) {
  Samples samples;
  bool inside = false;
  Coverage work;
  std::map<KernelKey, Run> kernels;
  for (const Span& span : trace.spans) {
    if (is_mark(span)) {
      if (inside) {
        samples.spans.push_back(static_cast<double>(work.last_ns - work.first_ns));
        samples.busy.push_back(static_cast<double>(work.busy_ns));
      }
      inside = !inside;
      work = {};
    } else if (inside && is_work(span)) {
      work.add(span.start_ns, span.end_ns);
      if (span.kind != Kind::kernel) continue;
      Run& totals = kernels[key_of(span)];
      totals.resize(samples.spans.size() + 1);
      totals.back() += span.duration_ns();
    }
  }
  for (auto& [key, totals] : kernels) {
    totals.resize(samples.spans.size());
    samples.kernels[launch_key_of(KernelKey{demangled(key.name), key.grid, key.block})] =
        std::move(totals);
  }
  return samples;
}

double busy_ns(const Trace& trace) {
  Coverage work;
  for (const Span& span : trace.spans) {
    if (is_work(span)) work.add(span.start_ns, span.end_ns);
  }
  return static_cast<double>(work.busy_ns);
}

double on_tick(double ns, double tick_ns) {
  const double off = std::remainder(ns, tick_ns);
  return std::abs(off) <= 2 ? ns - off : ns;
}

bool escapes_marks(const Trace& trace) {
  std::vector<Span> marks;
  std::ranges::copy_if(trace.spans, std::back_inserter(marks), is_mark);
  if (marks.empty() || marks.size() % 2 != 0) return true;
  std::size_t next = 0;  // the first mark that starts after the span at hand
  return std::ranges::any_of(trace.spans, [&](const Span& span) {
    if (!is_work(span) || span.lane == marks[0].lane) return false;
    while (next < marks.size() && marks[next].start_ns <= span.start_ns) ++next;
    return next % 2 == 0 || span.end_ns > marks[next].end_ns;
  });
}

bool keeps_to_one_stream(const Trace& trace) {
  const auto mark = std::ranges::find_if(trace.spans, is_mark);
  return trace.complete && mark != trace.spans.end() &&
         std::ranges::none_of(trace.spans, [&](const Span& span) {
           return is_work(span) && (span.lane != mark->lane || span.in_graph);
         });
}

std::int64_t count_operations(const Trace& trace) {
  return std::ranges::count_if(trace.spans, is_work);
}

Kernel kernel_of(const Span& span) {
  Kernel kernel;
  kernel.name = span.name;
  kernel.calls = 1;
  kernel.total_ns = kernel.min_ns = kernel.max_ns = span.duration_ns();
  kernel.grid = span.grid;
  kernel.block = span.block;
  kernel.registers = span.registers;
  kernel.local_bytes = span.local_bytes;
  kernel.shared_bytes = span.shared_bytes;
  return kernel;
}

void add_launches(Kernel& sum, const Kernel& more) {
  sum.calls += more.calls;
  sum.total_ns += more.total_ns;
  sum.min_ns = std::min(sum.min_ns, more.min_ns);
  sum.max_ns = std::max(sum.max_ns, more.max_ns);
}

std::vector<Kernel> kernels_of(const Trace& trace) {
  std::map<KernelKey, Kernel> kernels;
  for (const Span& span : trace.spans) {
    if (span.kind != Kind::kernel || is_own(span)) continue;
    Kernel& kernel = kernels[key_of(span)];
    if (kernel.calls == 0) {
      kernel = kernel_of(span);
      kernel.name = readable(span);
    } else {
      add_launches(kernel, kernel_of(span));
    }
  }
  return longest_first(kernels);
}

std::vector<Activity> activities_of(const Trace& trace, Kind kind) {
  std::map<std::string_view, Activity> activities;
  for (const Span& span : trace.spans) {
    if (span.kind != kind) continue;
    Activity& activity = activities[span.name];
    activity.name = span.name;
    activity.count += span.count;
    activity.total_ns += span.duration_ns();
    activity.bytes += span.bytes;
  }
  return longest_first(activities);
}

double jit_ns(const Trace& trace) {
  double total = 0;
  for (const Activity& activity : activities_of(trace, Kind::jit)) total += activity.total_ns;
  return total;
}

std::string timeline_json(const std::vector<Span>& spans) {
  constexpr std::array kCategories{"kernel", "copy", "api", "jit", "unified memory"};
  Json events = Json::array();
  for (const auto& [pid, name] : {std::pair{1, "host threads"}, {2, "GPU streams"}}) {
    events.push_back(
        {{"ph", "M"}, {"name", "process_name"}, {"pid", pid}, {"args", {{"name", name}}}});
  }
  for (const Span& span : spans) {
    if (is_own(span)) continue;
    if (events.size() == kMaxTimelineSpans) break;
    Json arguments = Json::object();
    if (span.kind == Kind::kernel) {
      arguments = {{"grid", span.grid}, {"block", span.block}, {"registers", span.registers}};
    }
    if (span.bytes > 0) arguments["bytes"] = span.bytes;
    events.push_back({{"ph", "X"},
                      {"name", readable(span).substr(0, 400)},
                      {"cat", kCategories[static_cast<std::size_t>(span.kind)]},
                      {"pid", span.kind == Kind::api || span.kind == Kind::jit ? 1 : 2},
                      {"tid", span.lane},
                      {"ts", static_cast<double>(span.start_ns - spans[0].start_ns) / 1000},
                      {"dur", span.duration_ns() / 1000},
                      {"args", std::move(arguments)}});
  }
  return dump(Json{{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}});
}

}  // namespace harness
