// `profile`. Each case has a process of its own, since start-up is part of what it shows.
#include "base/process/scratch.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

// Its `ready` is set too, once the worker has started.
Message profile_once(const DeviceJob& job, const CaseRecord& record, const Scratch& jit_cache) {
  const auto worker =
      job.start(record, Purpose::profile, {}, {{"CUDA_CACHE_PATH", jit_cache.path()}});
  Message started = worker->await_ready(start_deadline_s(record));
  if (started.failure) return started;
  Message answer = worker->run(record.request(Step::profile), record.spec().deadline_s());
  answer.ready = started.ready;
  return answer;
}

void profile_case(const DeviceJob& job, CaseRecord& record) {
  job.observer.on_start(record);
  const Scratch jit_cache;  // empty for the first process, and warm for the second
  Message cold = profile_once(job, record, jit_cache);
  while (cold.failure && record.excuse(Step::profile, *cold.failure))
    cold = profile_once(job, record, jit_cache);
  if (cold.outcome && cold.outcome->startup.jit_ns > 0) {
    Message warm = profile_once(job, record, jit_cache);
    if (warm.outcome) cold.outcome->startup.jit_warm_ns = warm.outcome->startup.jit_ns;
    cold.failure = std::move(warm.failure);
  }
  if (cold.failure) return job.fail(record, *cold.failure);
  Outcome& outcome = *cold.outcome;
  if (outcome.profile) {
    outcome.profile->timeline =
        job.observer.on_attachment(record, "trace.json", outcome.profile->timeline);
  }
  record.add(Step::profile, outcome, *cold.ready);
  record.close();
  job.observer.on_news(record, outcome.libraries);
}

}  // namespace

void run_profiles(const DeviceJob& job, const Records& records) {
  for (CaseRecord* record : records) profile_case(job, *record);
}

}  // namespace harness
