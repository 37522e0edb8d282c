// All that is known of one traced process, and the files that it leaves for the harness. It calls
// neither CUDA nor CUPTI, and takes no lock.
#pragma once

#include <string>

#include "base/disk.hpp"
#include "cuda/trace/call_log.hpp"
#include "cuda/trace/totals.hpp"
#include "helpers/inject/ranges.hpp"

namespace harness::inject {

class Ledger {
 public:
  explicit Ledger(const std::string& folder);

  // The process has work for the GPU, so its report is due.
  void begin();
  // Of a kernel or a graph. `id` is CUPTI's correlation of the call with its records.
  void launched(std::uint32_t id, RangeId range, bool graph);
  void add(const Span& span);
  void add_cubin(std::string_view image);
  // The trace is not whole. The first reason is kept.
  void miss(std::string why);

  void fail(int thread, const FailedCall& call);
  void ask(int thread);

  // Fixes how many launches must have records. Other threads may launch more while the process
  // exits.
  void close();
  // `outcome` comes with the libraries and each kernel's local memory is in `local_bytes`.
  void finish(Outcome outcome, const std::map<std::string, int, std::less<>>& local_bytes);

 private:
  struct Counts {
    std::int64_t kernels = 0;
    std::int64_t graphs = 0;
  };

  void write_busy();
  void write_report(std::optional<Outcome> outcome = {});

  std::string stem_;
  bool begun_ = false;
  bool closed_ = false;
  bool finished_ = false;
  Counts launched_;
  Counts recorded_;
  std::vector<RangeId> ranges_;  // by correlation
  Totals totals_;
  std::vector<Busy> busy_;  // not yet written
  double jit_ns_ = 0;
  int cubins_ = 0;
  CallLog calls_;
  std::string missed_;
};

}  // namespace harness::inject
