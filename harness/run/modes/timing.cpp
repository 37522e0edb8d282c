// `timing`. A run is one process, and the cases take turns, so that drift shows in each one's
// interval.
#include <algorithm>
#include <cmath>
#include <set>

#include "run/modes/modes.hpp"
#include "run/worker_pool.hpp"

namespace harness {
namespace {

// Odd rounds run the batches backwards, so that steady drift favours no side of an `ab`.
void append_round(std::deque<Batch>& queue, const Records& records, int round) {
  std::vector<Batch> batches = batches_of(records);
  if (round % 2 == 1) std::ranges::reverse(batches);
  queue.insert(queue.end(), batches.begin(), batches.end());
}

double cost_s(const Records& records, double start_s) {
  double seconds = start_s * static_cast<double>(batches_of(records).size());
  for (const CaseRecord* record : records) seconds += record->last_run_s;
  return seconds;
}

Records with_keys(Records records, const std::set<std::string>& keys) {
  std::erase_if(records,
                [&](const CaseRecord* record) { return !keys.contains(key_of(record->spec())); });
  return records;
}

// As many of `wanted` as one round can run in `left_s`, the quickest first.
Records affordable(Records wanted, double left_s, double start_s) {
  std::erase_if(wanted, [](const CaseRecord* record) {
    return record->is_closed() || record->runs() >= kMostRuns;
  });
  while (!wanted.empty() && cost_s(wanted, start_s) > left_s) {
    std::vector<double> costs(wanted.size());
    std::transform(wanted.begin(), wanted.end(), costs.begin(),
                   [](const CaseRecord* record) { return record->last_run_s; });
    std::sort(costs.begin(), costs.end());
    std::erase_if(wanted, [&](const CaseRecord* record) {
      return record->last_run_s >= costs[costs.size() * 3 / 4];
    });
  }
  return wanted;
}

void run_owed(WorkerPool& pool, const Records& records) {
  std::deque<Batch> queue;
  for (int round = 0;; ++round) {
    Records due = records;
    std::erase_if(due, [&](const CaseRecord* record) { return record->runs_owed() <= round; });
    if (due.empty()) return pool.run(std::move(queue));
    append_round(queue, due, round);
  }
}

void run_demanded(const DeviceJob& job, WorkerPool& pool, const Records& records, bool last) {
  for (bool more = true; more;) {
    const Demands demands = job.strategy.demand([&] { return job.results_of(records); }, last);
    if (demands.empty()) return;
    more = false;
    for (CaseRecord* record : records) {
      const auto demand = demands.find(key_of(record->spec()));
      more |= demand != demands.end() && record->grant(demand->second);
    }
    run_owed(pool, records);
  }
}

void run_wanted(const DeviceJob& job, WorkerPool& pool, const Records& records, Budget budget) {
  const Clock::time_point began = Clock::now();
  for (int round = job.policy.runs;;) {
    double left_s = budget.first_s - seconds_since(began);
    // A wave of few workers starts little sooner than a full one.
    if (left_s < pool.wave_start_s()) return;
    const Wanted ranked = job.strategy.choose(job.results_of(records));
    Records wanted = affordable(with_keys(records, ranked.first), left_s, pool.start_s());
    if (wanted.empty()) {
      left_s = budget.later_s - seconds_since(began);
      if (left_s < pool.wave_start_s()) return;
      wanted = affordable(with_keys(records, ranked.later), left_s, pool.start_s());
    }
    if (wanted.empty()) return;
    // Several rounds at once, since their starts overlap.
    const auto workers = static_cast<double>(batches_of(wanted).size());
    const double round_s = cost_s(wanted, pool.start_s());
    const int rounds =
        static_cast<int>(std::min(std::ceil(kFurtherWaveSize / workers), left_s / round_s));
    std::deque<Batch> queue;
    for (int i = 0; i < rounds; ++i) append_round(queue, wanted, round++);
    pool.run(std::move(queue));
  }
}

}  // namespace

void run_timing(const DeviceJob& job, const Records& records) {
  const Clock::time_point began = Clock::now();
  WorkerPool pool(job);
  run_owed(pool, records);
  run_demanded(job, pool, records, false);
  run_wanted(job, pool, records, budget_of(job.policy, seconds_since(began)));
  run_demanded(job, pool, records, true);
  job.observer.on_timed();
}

}  // namespace harness
