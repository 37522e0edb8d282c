// `counters`. One worker serves a batch, since starting the profiler takes longer than a case.
#include "cuda/counters/bottleneck.hpp"
#include "diagnose/codes.hpp"
#include "run/modes/modes.hpp"

namespace harness {
namespace {

class BatchCounter {
 public:
  explicit BatchCounter(const DeviceJob& job) : job_(job) {}

  void count(CaseRecord& record) {
    job_.observer.on_start(record);
    bool had_company = worker_ != nullptr;
    Message answer = ask(record);
    // A failure ends the worker, so the next try is the case's alone.
    while (answer.failure &&
           (std::exchange(had_company, false) || record.excuse(Step::count, *answer.failure))) {
      answer = ask(record);
    }
    if (answer.failure) return job_.fail(record, *answer.failure);
    Outcome& outcome = *answer.outcome;
    if (outcome.spoiled || outcome.no_counters) worker_.reset();
    if (outcome.no_counters) return job_.end(record, *outcome.no_counters);
    for (Kernel& kernel : outcome.kernels) kernel.bottleneck = bottleneck_of(kernel, job_.device);
    record.add(Step::count, outcome, ready_);
    record.close([](Case& result) { result.startup.reset(); });
    job_.observer.on_news(record, outcome.libraries);
  }

 private:
  Message ask(const CaseRecord& record) {
    Message answer;
    if (!worker_) {
      // Counted kernels run one at a time.
      worker_ = job_.start(record, Purpose::counters, {},
                           job_.can_choose_queues(record) ? one_queue() : Variables{});
      answer = worker_->await_ready(start_deadline_s(record));
      ready_ = answer.ready.value_or(Ready{});
    }
    if (!answer.failure)
      answer = worker_->run(record.request(Step::count), record.spec().deadline_s());
    if (answer.failure) worker_.reset();
    return answer;
  }

  const DeviceJob& job_;
  std::unique_ptr<Runner> worker_;
  Ready ready_;
};

}  // namespace

void run_counters(const DeviceJob& job, const Records& records) {
  for (const Batch& batch : batches_of(records)) {
    BatchCounter counter(job);
    for (CaseRecord* record : batch) {
      if (job.device.kind == DeviceKind::gpu) {
        counter.count(*record);
      } else {
        job.end(*record, diagnose("skipped", "counters need a GPU"));
      }
    }
  }
}

}  // namespace harness
