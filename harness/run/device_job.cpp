#include "run/device_job.hpp"

#include <tuple>

#include "base/variables.hpp"
#include "diagnose/codes.hpp"

namespace harness {
namespace {

constexpr const char* kQueues = "CUDA_DEVICE_MAX_CONNECTIONS";

}  // namespace

std::vector<Batch> batches_of(const Records& records) {
  std::map<std::tuple<std::size_t, const Target*, std::string, Variables, Mode>, std::size_t>
      places;
  std::vector<Batch> batches;
  for (CaseRecord* record : records) {
    const CaseSpec& spec = record->spec();
    const auto [place, added] = places.try_emplace(
        {record->side(), &record->target(), spec.plugin, spec.env, spec.mode}, batches.size());
    if (added) batches.emplace_back();
    batches[place->second].push_back(record);
  }
  return batches;
}

DiagnosisContext DeviceJob::context_of(const CaseSpec& spec) const {
  const Survey& survey = monitor.survey();
  return {device,
          survey.gpus,
          survey.driver,
          spec.info->build,
          spec.mode,
          spec.deadline_s(),
          spec.settings->watchdog_s};
}

std::vector<Result> DeviceJob::results_of(const Records& records) const {
  std::vector<Result> results = heads;
  for (const CaseRecord* record : records) {
    if (!record->has_result()) continue;
    results.at(record->side()).cases.push_back(record->result(context_of(record->spec())));
  }
  return results;
}

std::unique_ptr<Runner> DeviceJob::start(const CaseRecord& record,
                                         const std::vector<std::string>& wrapper,
                                         const Variables& more) const {
  Variables variables = record.spec().env;
  for (const Variables& layer : {more, visibility_of(device)}) {
    variables.insert(layer.begin(), layer.end());
  }
  if (const std::string& cupti = monitor.survey().cupti; !cupti.empty())
    variables.emplace(kCuptiVariable, cupti);
  return record.target().start({device.kind, record.spec().mode, std::move(variables), wrapper});
}

bool DeviceJob::can_choose_queues(const CaseRecord& record) const {
  return device.kind == DeviceKind::gpu && variable(kQueues).empty() &&
         !record.spec().env.contains(kQueues);
}

void DeviceJob::fail(CaseRecord& record, const Failure& failure) const {
  record.fail(failure, context_of(record.spec()));
  observer.on_news(record, {});
}

void DeviceJob::end(CaseRecord& record, const Diagnosis& cause) const {
  record.close([&](Case& result) { conclude(result, cause); });
  observer.on_news(record, {});
}

Variables one_queue() { return {{kQueues, "1"}}; }

double start_deadline_s(const CaseRecord& record) {
  return std::max(kStartDeadlineS, record.spec().deadline_s());
}

}  // namespace harness
