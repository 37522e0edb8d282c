// Runs every case of a job on every chosen device, and keeps each run as soon as it is finished.
#pragma once

#include <deque>
#include <mutex>

#include "run/device_job.hpp"
#include "run/journal.hpp"
#include "run/progress.hpp"

namespace harness {

// One build of the targets, with its cases and its result file. Only `harness ab` has several.
struct Side {
  std::vector<CaseSpec> cases;
  Targets targets;
  Journal journal;
  Result head;                      // with no cases
  std::optional<Result> resumed{};  // the head that the earlier job left
};

// The head of a result for `cases`, which are all of the job's, before any sharding.
Result head_for(const std::vector<CaseSpec>& cases, DeviceMonitor& monitor);

class Job final : private Observer {
 public:
  Job(std::vector<Side> sides, DeviceMonitor& monitor, const Policy& policy,
      const Strategy& strategy);

  // Takes up what each side's file or journal holds.
  void resume();

  // Writes each side's file, as an incomplete result after an interrupt, and returns them.
  std::vector<Result> run();

  // Where a side's result is, once it has run.
  std::string path_of(std::size_t side) const { return sides_.at(side).journal.path(); }

 private:
  void on_start(const CaseRecord& record) override;
  void on_news(const CaseRecord& record, const std::vector<Library>& libraries) override;
  void on_sanitizer(const Sanitizer& sanitizer) override;
  void on_timed() override;
  std::string on_attachment(const CaseRecord& record, std::string_view extension,
                            const std::string& text) override;

  void run_device(std::size_t device);
  void count(const CaseRecord& record);
  Case result_of(const CaseRecord& record) const;
  std::vector<Result> results() const;

  std::vector<Side> sides_;
  DeviceMonitor& monitor_;
  Policy policy_;
  std::deque<CaseRecord> records_;
  std::vector<DeviceJob> devices_;

  std::mutex mutex_;  // over the sides, the progress and what follows
  Progress progress_;
  std::map<const CaseRecord*, int> counted_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::size_t devices_timed_ = 0;
};

}  // namespace harness
