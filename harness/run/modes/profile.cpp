// `profile`. Each case has a process of its own, since start-up is part of what it shows.
#include "base/process/scratch.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

void profile_case(const DeviceJob& job, CaseRecord& record) {
  job.observer.on_start(record);
  const Scratch jit_cache;  // empty for the first process, and warm for the second
  Ready ready;
  const auto profile_once = [&] {
    const auto worker = job.start(record, {}, {{"CUDA_CACHE_PATH", jit_cache.path()}});
    return worker->await_ready(start_deadline_s(record)).and_then([&](const Ready& started) {
      ready = started;
      return worker->run(record.request(Step::profile), record.spec().deadline_s());
    });
  };
  Answer<Outcome> cold = profile_once();
  while (!cold && record.retry(cold.error())) cold = profile_once();
  if (!cold) return job.fail(record, cold.error());

  Outcome& outcome = *cold;
  if (outcome.startup.jit_ns > 0) {
    const Answer<Outcome> warm = profile_once();
    if (!warm) return job.fail(record, warm.error());
    outcome.startup.jit_warm_ns = warm->startup.jit_ns;
  }
  if (outcome.profile) {
    outcome.profile->timeline =
        job.observer.on_attachment(record, "trace.json", outcome.profile->timeline);
  }
  record.add(Step::profile, outcome, ready);
  record.close();
  job.observer.on_news(record, outcome.libraries);
}

}  // namespace

void run_profiles(const DeviceJob& job, const Records& records) {
  for (CaseRecord* record : records) profile_case(job, *record);
}

}  // namespace harness
