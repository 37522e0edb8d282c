// One device's part of a job: all that a mode needs in order to run cases on it.
#pragma once

#include <memory>

#include "run/device_monitor.hpp"
#include "run/observer.hpp"
#include "run/strategy.hpp"

namespace harness {

using Records = std::vector<CaseRecord*>;

// Cases that one runner can serve: they have one side, target, environment and mode.
using Batch = Records;

std::vector<Batch> batches_of(const Records& records);

struct DeviceJob {
  Device device;
  DeviceMonitor& monitor;
  const Policy& policy;
  const Strategy& strategy;
  Observer& observer;
  std::vector<Result> heads;  // of each side, as the job began

  DiagnosisContext context_of(const CaseSpec& spec) const;

  // Each side's result, with those of `records` that have one so far.
  std::vector<Result> results_of(const Records& records) const;

  // `more` outranks the target's variables, and the case's own outrank both.
  std::unique_ptr<Runner> start(const CaseRecord& record,
                                const std::vector<std::string>& wrapper = {},
                                const Variables& more = {}) const;

  // Whether the number of work queues to the GPU is the harness's to set, and not the user's.
  bool can_choose_queues(const CaseRecord& record) const;

  // Closes a case with `failure` or `cause`, and tells the observer.
  void fail(CaseRecord& record, const Failure& failure) const;
  void end(CaseRecord& record, const Diagnosis& cause) const;
};

// Making its work queues is most of a context's cost.
Variables one_queue();

double start_deadline_s(const CaseRecord& record);

}  // namespace harness
