#include "helpers/inject/ledger.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <utility>

namespace harness::inject {
namespace {

constexpr std::size_t kRecordsAtOnce = 1 << 16;

// Files are opened for each write, since a program may close descriptors that it does not know.
bool write(const std::string& path, std::string_view bytes, std::ios::openmode mode) {
  std::ofstream file(path, std::ios::binary | mode);
  return (file << bytes).flush().good();
}

}  // namespace

// A process id alone comes again, after an exec or in another namespace.
Ledger::Ledger(const std::string& folder)
    : stem_(fmt::format("{}/{}-{}", folder, getpid(),
                        std::chrono::steady_clock::now().time_since_epoch().count())) {}

template <class Record>
void Ledger::append(std::vector<Record>& records, const char* extension) {
  const std::string_view bytes(reinterpret_cast<const char*>(records.data()),
                               records.size() * sizeof(Record));
  if (!write(stem_ + extension, bytes, std::ios::app)) miss("the temporary folder is full");
  records.clear();
}

void Ledger::begin() {
  if (!begun_) write_report();
}

void Ledger::set_origin(std::uint32_t id, Origin origin) {
  if (origin == Origin{}) return;
  if (id >= origins_.size()) origins_.resize(std::size_t{id} + 1);
  origins_[id] = origin;
}

void Ledger::launched(bool graph) {
  if (!closed_) ++(graph ? launched_.graphs : launched_.kernels);
  if (finished_) {
    finished_ = false;  // so the report loses its outcome, which lacks this launch
    write_report();
  } else if (calls_.go_on() || !begun_) {
    write_report();
  }
}

void Ledger::add(const Span& span) {
  if (span.kind == Span::Kind::jit) {
    jit_.push_back(span);
    return;
  }
  begin();
  if (span.in_graph) {
    ++recorded_.graphs;
  } else if (span.kind == Span::Kind::kernel) {
    ++recorded_.kernels;
  }
  const Origin origin = span.correlation < origins_.size() ? origins_[span.correlation] : Origin{};
  busy_.push_back({span.start_ns, span.end_ns, add_to_row(span, origin), span.lane,
                   span.kind == Span::Kind::copy, span.in_graph, origin.in_range != 0,
                   origin.profiled != 0});
  if (busy_.size() == kRecordsAtOnce) append(busy_, kBusyExtension);
}

std::uint32_t Ledger::add_to_row(const Span& span, Origin origin) {
  const bool copy = span.kind == Span::Kind::copy;
  const auto next = static_cast<std::uint32_t>(copy ? copies_.size() : kernels_.size());
  const auto [place, added] = rows_.try_emplace({span.kind, span.name, origin}, next);
  const std::uint32_t row = place->second;
  if (copy) {
    if (added) copies_.push_back({std::string(span.name)});
    ++copies_[row].count;
    copies_[row].bytes += span.bytes;
  } else if (added) {
    Kernel& kernel = kernels_.emplace_back(kernel_of(span));
    kernel.range = range_name(origin.range);
    if (origin.cubin != 0)
      kernel.code_hash = std::filesystem::path(cubin_path(origin.cubin)).filename();
  } else {
    add_any_launches(kernels_[row], kernel_of(span));
  }
  return row;
}

void Ledger::add(const MemoryChange& change) {
  memory_.push_back(change);
  if (memory_.size() == kRecordsAtOnce) append(memory_, kMemoryExtension);
}

std::string Ledger::cubin_path(std::uint32_t number) const {
  return fmt::format("{}-{:06}{}", stem_, number, kCubinExtension);
}

std::uint32_t Ledger::add_cubin(std::string_view image) {
  write(cubin_path(++cubins_), image, std::ios::trunc);
  return cubins_;
}

void Ledger::loaded_code(std::uint64_t start_ns, std::uint64_t end_ns) {
  constexpr std::uint64_t kLeastNs = 1'000'000;  // no compiling is quicker, and most such calls are
  // The call that started CUDA was entered before the tracer was there, and has no start.
  if (start_ns > 0 && end_ns > start_ns + kLeastNs)
    loads_.push_back({.start_ns = start_ns, .end_ns = end_ns});
}

void Ledger::jit_was_unrecorded() { jit_unrecorded_ = true; }

double Ledger::jit_cost_ns() const {
  std::vector<Span> spans = jit_;
  std::ranges::copy_if(loads_, std::back_inserter(spans), [&](const Span& call) {
    return jit_unrecorded_ || std::ranges::any_of(jit_, [&](const Span& record) {
             return record.start_ns < call.end_ns && call.start_ns < record.end_ns;
           });
  });
  std::ranges::sort(spans, {}, &Span::start_ns);
  Coverage cost;
  for (const Span& span : spans) cost.add(span.start_ns, span.end_ns);
  return static_cast<double>(cost.busy_ns);
}

void Ledger::miss(std::string why) {
  if (missed_.empty()) missed_ = std::move(why);
}

void Ledger::fail(int thread, const FailedCall& call) {
  if (calls_.fail(thread, call) && (begun_ || !calls_.failure()->handled)) write_report();
}

void Ledger::ask(int thread) {
  if (calls_.ask(thread)) write_report();
}

void Ledger::close() { closed_ = true; }

void Ledger::finish(Outcome outcome, const std::map<std::string, int, std::less<>>& local_bytes) {
  append(busy_, kBusyExtension);
  append(memory_, kMemoryExtension);
  if (recorded_.kernels < launched_.kernels || (launched_.graphs > 0 && recorded_.graphs == 0)) {
    miss(fmt::format(
        "CUPTI gave records of {} kernels for {} launches, as when the program uses CUPTI itself",
        recorded_.kernels, launched_.kernels + launched_.graphs));
  }
  outcome.kernels = kernels_;
  for (Kernel& kernel : outcome.kernels) {
    const auto known = local_bytes.find(kernel.name);
    if (known != local_bytes.end()) kernel.local_bytes = known->second;
  }
  outcome.profile.emplace().copies = copies_;
  outcome.startup.jit_ns = jit_cost_ns();
  outcome.handled_api_errors = calls_.handled();
  if (!missed_.empty()) outcome.notes.push_back({"partial_trace", missed_, {}});
  write_report(std::move(outcome));
  finished_ = true;
}

void Ledger::write_report(std::optional<Outcome> outcome) {
  if (finished_) return;
  const Traced traced{std::move(outcome), calls_.failure()};
  write(stem_ + kReportExtension, to_line(traced), std::ios::trunc);
  begun_ = true;
}

}  // namespace harness::inject
