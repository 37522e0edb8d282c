#include "helpers/inject/ledger.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <utility>

namespace harness::inject {
namespace {

constexpr std::size_t kBusyAtOnce = 1 << 16;

// Files are opened for each write, since a program may close descriptors that it does not know.
bool write(const std::string& path, std::string_view bytes, std::ios::openmode mode) {
  std::ofstream file(path, std::ios::binary | mode);
  return file.write(bytes.data(), std::ssize(bytes)).flush().good();
}

}  // namespace

// A process id alone comes again, after an exec or in another namespace.
Ledger::Ledger(const std::string& folder)
    : stem_(fmt::format("{}/{}-{}", folder, getpid(),
                        std::chrono::steady_clock::now().time_since_epoch().count())) {}

void Ledger::begin() {
  if (!begun_) write_report();
}

void Ledger::launched(std::uint32_t id, RangeId range, bool graph) {
  if (!closed_) ++(graph ? launched_.graphs : launched_.kernels);
  if (range != 0) {
    if (id >= ranges_.size()) ranges_.resize(std::size_t{id} + 1);
    ranges_[id] = range;
  }
  if (finished_) {
    finished_ = false;  // so the report loses its outcome, which lacks this launch
    write_report();
  } else if (calls_.go_on() || !begun_) {
    write_report();
  }
}

void Ledger::add(const Span& span) {
  if (span.kind == Span::Kind::jit) {
    jit_ns_ += span.duration_ns();
    return;
  }
  begin();
  if (span.in_graph) {
    ++recorded_.graphs;
  } else if (span.kind == Span::Kind::kernel) {
    ++recorded_.kernels;
  }
  totals_.add(span, range_name(span.correlation < ranges_.size() ? ranges_[span.correlation] : 0));
  busy_.push_back({span.start_ns, span.end_ns});
  if (busy_.size() == kBusyAtOnce) write_busy();
}

void Ledger::add_cubin(std::string_view image) {
  write(fmt::format("{}-{:06}{}", stem_, cubins_++, kCubinExtension), image, std::ios::trunc);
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
  write_busy();
  if (recorded_.kernels < launched_.kernels || (launched_.graphs > 0 && recorded_.graphs == 0)) {
    miss(fmt::format(
        "CUPTI gave records of {} kernels for {} launches, as when the program uses CUPTI itself",
        recorded_.kernels, launched_.kernels + launched_.graphs));
  }
  outcome.kernels = totals_.kernels();
  for (Kernel& kernel : outcome.kernels) {
    const auto known = local_bytes.find(kernel.name);
    if (known != local_bytes.end()) kernel.local_bytes = known->second;
  }
  outcome.profile.emplace().copies = totals_.copies();
  outcome.startup.jit_ns = jit_ns_;
  outcome.handled_api_errors = calls_.handled();
  if (!missed_.empty()) outcome.notes.push_back({"partial_trace", missed_, {}});
  write_report(std::move(outcome));
  finished_ = true;
}

void Ledger::write_busy() {
  const std::string_view bytes(reinterpret_cast<const char*>(busy_.data()),
                               busy_.size() * sizeof(Busy));
  if (!write(stem_ + kBusyExtension, bytes, std::ios::app)) miss("the temporary folder is full");
  busy_.clear();
}

void Ledger::write_report(std::optional<Outcome> outcome) {
  if (finished_) return;
  const Traced traced{std::move(outcome), calls_.failure()};
  write(stem_ + kReportExtension, to_line(traced), std::ios::trunc);
  begun_ = true;
}

}  // namespace harness::inject
