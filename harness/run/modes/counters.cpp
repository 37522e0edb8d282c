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
    Answer<Outcome> answer = ask(record);
    while (!answer && record.retry(answer.error())) answer = ask(record);
    if (!answer) return job_.fail(record, answer.error());
    Outcome& outcome = *answer;
    if (outcome.needs_new_worker || outcome.no_counters) worker_.reset();
    if (outcome.no_counters) return job_.end(record, *outcome.no_counters);
    for (Kernel& kernel : outcome.kernels) kernel.bottleneck = bottleneck_of(kernel, job_.device);
    record.add(Step::count, outcome, ready_);
    record.close([](Case& result) { result.startup.reset(); });
    job_.observer.on_news(record, outcome.libraries);
  }

 private:
  Answer<Outcome> ask(const CaseRecord& record) {
    Answer<Ready> started = ready_;
    if (!worker_) {
      // Counted kernels run one at a time.
      worker_ = job_.start(record, {}, job_.can_choose_queues(record) ? one_queue() : Variables{});
      started = worker_->await_ready(start_deadline_s(record));
    }
    Answer<Outcome> answer = started.and_then([&](const Ready& ready) {
      ready_ = ready;
      return worker_->run(record.request(Step::count), record.spec().deadline_s());
    });
    if (!answer) worker_.reset();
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
