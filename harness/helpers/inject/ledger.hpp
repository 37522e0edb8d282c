// All that is known of one traced process, and the files that it leaves for the harness. It calls
// neither CUDA nor CUPTI, and takes no lock.
#pragma once

#include <string>
#include <tuple>

#include "base/disk.hpp"
#include "cuda/trace/call_log.hpp"
#include "cuda/trace/totals.hpp"
#include "helpers/inject/ranges.hpp"

namespace harness::inject {

// What was so when a kernel, a copy or a graph was launched.
struct Origin {
  std::uint32_t range : 8 = 0;  // a RangeId
  std::uint32_t in_range : 1 = 0;
  std::uint32_t profiled : 1 = 0;
  std::uint32_t cubin : 22 = 0;  // from `add_cubin`, or 0 where it is not known
  std::strong_ordering operator<=>(const Origin&) const = default;
};

class Ledger {
 public:
  explicit Ledger(const std::string& folder);

  // The process has work for the GPU, so its report is due.
  void begin();
  // Before a call that gives the GPU work. `id` is CUPTI's correlation of it with its records.
  void set_origin(std::uint32_t id, Origin origin);
  // Of a kernel or a graph.
  void launched(bool graph);
  void add(const Span& span);
  void add(const MemoryChange& change);
  // Returns its number, counted from 1.
  std::uint32_t add_cubin(std::string_view image);
  // CUPTI's records of JIT may cover only the driver's cache, and not the compiling. So its cost is
  // that of the calls that loaded code and hold such a record.
  void loaded_code(std::uint64_t start_ns, std::uint64_t end_ns);
  // With the driver's cache off there are no records, so every such call counts.
  void jit_was_unrecorded();
  // The trace is not whole. The first reason is kept.
  void miss(std::string why);

  void fail(int thread, const FailedCall& call);
  void ask(int thread);

  // Fixes how many launches must have records. Other threads may launch more while the process
  // exits.
  void close();
  // `outcome` comes with the libraries and any notes. Each kernel's local memory is in
  // `local_bytes`.
  void finish(Outcome outcome, const std::map<std::string, int, std::less<>>& local_bytes);

 private:
  struct Counts {
    std::int64_t kernels = 0;
    std::int64_t graphs = 0;
  };

  std::uint32_t add_to_row(const Span& span, Origin origin);
  double jit_cost_ns() const;
  std::string cubin_path(std::uint32_t number) const;
  template <class Record>
  void append(std::vector<Record>& records, const char* extension);
  void write_report(std::optional<Outcome> outcome = {});

  std::string stem_;
  bool begun_ = false;
  bool closed_ = false;
  bool finished_ = false;
  Counts launched_;
  Counts recorded_;
  std::vector<Origin> origins_;  // by correlation
  std::map<std::tuple<Span::Kind, std::string_view, Origin>, std::uint32_t> rows_;
  std::vector<Kernel> kernels_;
  std::vector<Activity> copies_;
  std::vector<Busy> busy_;            // not yet written
  std::vector<MemoryChange> memory_;  // likewise
  std::vector<Span> jit_;
  std::vector<Span> loads_;
  bool jit_unrecorded_ = false;
  std::uint32_t cubins_ = 0;
  CallLog calls_;
  std::string missed_;
};

}  // namespace harness::inject
