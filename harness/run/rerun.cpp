#include "run/rerun.hpp"

#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"

namespace harness {
namespace {

constexpr int kTriesAlone = 3;
constexpr std::size_t kMostReplayed = 50;

}  // namespace

void fail_after_others(const DeviceJob& job, CaseRecord& record, const Failure& failure,
                       std::span<CaseRecord* const> earlier, const Rerun& rerun) {
  job.fail(record, failure);  // it is saved before the further waits
  std::optional<Failure> alone;
  int passes = 0;
  while (passes < kTriesAlone && !(alone = rerun({}))) ++passes;

  const DiagnosisContext context = job.context_of(record.spec());
  Diagnosis note = diagnose("intermittent", "run again in the same way, it does not always fail");
  if (alone && passes == 0) {
    const Diagnosis cause = explain(*alone, context);
    if (cause.code == explain(failure, context).code) return;
    note = order_dependent(cause);
  } else if (!alone && rerun(earlier.last(std::min(earlier.size(), kMostReplayed)))) {
    note = order_dependent();
  }
  record.close([&](Case& result) { result.diagnoses.push_back(note); });
  job.observer.on_news(record, {});
}

Diagnosis order_dependent(const std::optional<Diagnosis>& alone) {
  return diagnose("order_dependent",
                  "it failed so after other cases had run in its worker. Run alone, it " +
                      (alone ? "failed in another way: " + alone->message : "passed"));
}

}  // namespace harness
