#include "run/worker_pool.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "diagnose/codes.hpp"
#include "diagnose/failure.hpp"
#include "run/rerun.hpp"

namespace harness {
namespace {

// A reading takes a while, and the GPU's state changes slowly.
constexpr double kReadingLifeS = 0.1;
constexpr double kExitDeadlineS = 10;
// A card leaves its power limit soon after the work that took it there has ended.
constexpr double kRestS = 1.5;

}  // namespace

void WorkerPool::run(std::deque<Batch> queue) {
  while (!queue.empty()) {
    wave_ = take_wave(queue);
    if (wave_.empty()) break;
    start();
    const std::vector<Batch> put_off = measure();
    queue.insert(queue.begin(), put_off.begin(), put_off.end());
  }
  // A thread that a case left behind may have crashed its worker since.
  if (std::ranges::any_of(leaving_, [](const Turn& turn) { return !turn.thread_owners.empty(); }))
    await_exits();
}

// A case's first run has every queue, and finds out whether one would do. Its other runs in that
// wave start before this is known, and assume so, as it is true of most workloads.
WorkerPool::Wave WorkerPool::take_wave(std::deque<Batch>& queue) const {
  Wave wave;
  std::set<const CaseRecord*> earlier;
  const auto one_queue_may_do = [&](const CaseRecord* record) {
    return record->plan() ? record->plan()->one_queue : earlier.contains(record);
  };
  for (; !queue.empty() && wave.size() < (job_.monitor.survey().exclusive ? 1 : kWaveSize);
       queue.pop_front()) {
    Batch& batch = queue.front();
    std::erase_if(batch, [](const CaseRecord* record) { return record->is_closed(); });
    if (batch.empty()) continue;
    const bool ours_to_set = job_.can_choose_queues(*batch[0]);
    const bool one_queue = ours_to_set && std::ranges::all_of(batch, one_queue_may_do);
    earlier.insert(batch.begin(), batch.end());
    wave.push_back({std::move(batch), one_queue});
  }
  return wave;
}

void WorkerPool::start() {
  if (job_.monitor.survey().exclusive) await_exits();
  const Clock::time_point began = Clock::now();
  for (Turn& turn : wave_) start_worker(turn, *turn.batch[0]);
  double checking_s = 0;
  // First checks overlap the creation of GPU contexts. CPU cases are checked later.
  for (Turn& turn : wave_) {
    for (CaseRecord* record : turn.batch) {
      if (record->is_checked() || record->is_closed() || job_.device.kind == DeviceKind::cpu)
        continue;
      checking_s += check(turn, *record);
    }
  }
  for (Turn& turn : wave_) {
    // A worker that failed to start is started again for its first case, which then fails.
    if (turn.worker && await_ready(turn, *turn.batch[0])) turn.worker.reset();
  }
  await_exits();
  wave_start_s_ = seconds_since(began) - checking_s;
  workers_ = wave_.size();
}

// Returns the runs that proved to need more queues than their workers had.
std::vector<Batch> WorkerPool::measure() {
  std::vector<Batch> put_off;
  for (Turn& turn : wave_) {
    Batch& unserved = put_off.emplace_back();
    for (CaseRecord* record : turn.batch) {
      if (record->is_closed()) continue;
      if (turn.one_queue && !record->plan().value_or(Plan{}).one_queue) {
        unserved.push_back(record);
      } else {
        take_turn(turn, *record);
      }
    }
  }
  for (Turn& turn : std::exchange(wave_, {})) {
    if (!turn.worker) continue;
    turn.worker->dismiss();
    leaving_.push_back(std::move(turn));
  }
  return put_off;
}

void WorkerPool::await_exits() {
  for (const Turn& turn : std::exchange(leaving_, {})) {
    if (!turn.thread_owners.empty())
      fail_thread_owner(turn, turn.worker->await_end(kExitDeadlineS), nullptr);
    turn.worker->await_exit(kExitDeadlineS);
  }
}

void WorkerPool::start_worker(Turn& turn, const CaseRecord& record) const {
  turn.worker = job_.start(record, {}, turn.one_queue ? one_queue() : Variables{});
  turn.ready.reset();
  turn.served.clear();
  turn.thread_owners.clear();
}

std::optional<Failure> WorkerPool::await_ready(Turn& turn, const CaseRecord& record) const {
  if (!turn.worker) start_worker(turn, record);
  if (turn.ready) return std::nullopt;
  Answer<Ready> answer = turn.worker->await_ready(start_deadline_s(record));
  if (answer) turn.ready = std::move(*answer);
  return failure_of(answer);
}

void WorkerPool::take_turn(Turn& turn, CaseRecord& record) {
  if (!record.is_checked()) check(turn, record);
  if (!record.is_closed()) record.last_run_s = serve(turn, record, Step::measure);
}

// All that comes before a case's first run. Returns the seconds that it took.
double WorkerPool::check(Turn& turn, CaseRecord& record) {
  double seconds = serve(turn, record, Step::first_check);
  while (record.has_inputs_to_vary()) seconds += serve(turn, record, Step::vary);
  return seconds;
}

// Returns the seconds that the step took.
double WorkerPool::serve(Turn& turn, CaseRecord& record, Step step) {
  job_.observer.on_start(record);
  while (step != Step::vary || record.has_inputs_to_vary()) {
    const Request request = record.request(step);
    const std::optional<Failure> unready = await_ready(turn, record);
    const Clock::time_point began = Clock::now();
    const Answer<Outcome> answer =
        unready ? std::unexpected(*unready) : turn.worker->run(request, record.spec().deadline_s());
    const double seconds = seconds_since(began);
    if (!answer) {
      turn.worker.reset();
      if (recover(turn, record, request, answer.error())) continue;
      job_.observer.on_news(record, {});
      return seconds;
    }
    const Outcome& outcome = *answer;
    record.add(step, outcome, *turn.ready);
    if (step == Step::measure) add_reading(record);
    job_.observer.on_news(record, outcome.libraries);
    if (turn.served.empty() || turn.served.back() != &record) turn.served.push_back(&record);
    for (const int thread : outcome.left_threads) turn.thread_owners[thread] = &record;
    if (outcome.needs_new_worker) turn.worker.reset();
    return seconds;
  }
  return 0;
}

// Returns whether to take the step again. Otherwise the case has failed.
bool WorkerPool::recover(Turn& turn, CaseRecord& record, const Request& request,
                         const Failure& failure) {
  const bool others = !leaving_.empty() || std::ranges::any_of(wave_, [](const Turn& each) {
    return each.worker != nullptr;
  });
  const Circumstances circumstances{
      .foreign_thread = fail_thread_owner(turn, failure, &record),
      .other_contexts = others && job_.device.kind == DeviceKind::gpu};
  if (record.retry(failure, circumstances)) {
    if (explain(failure, {}).code == "out_of_memory") end_all_workers();
    return true;
  }
  fail_case(turn, record, request, failure);
  return false;
}

// Fails the case that left behind the thread that crashed, if there is one.
bool WorkerPool::fail_thread_owner(const Turn& turn, const Failure& failure,
                                   const CaseRecord* unless) const {
  const auto owner = turn.thread_owners.find(failure.thread);
  if (owner == turn.thread_owners.end() || owner->second == unless) return false;
  CaseRecord& failed = *owner->second;
  Failure late = failure;
  late.phase = Phase::teardown;
  failed.fail(late, job_.context_of(failed.spec()));
  failed.close([](Case& result) {
    result.diagnoses.push_back(
        diagnose("late_threads", "it was a thread that the case had left running"));
  });
  job_.observer.on_news(failed, {});
  return true;
}

void WorkerPool::end_all_workers() {
  await_exits();
  for (Turn& turn : wave_) turn.worker.reset();
}

void WorkerPool::fail_case(const Turn& turn, CaseRecord& record, const Request& request,
                           const Failure& failure) const {
  Batch earlier = turn.served;
  std::erase(earlier, &record);
  if (earlier.empty() || failure.after_right_launches) {
    return record.fail(failure, job_.context_of(record.spec()));
  }
  fail_after_others(job_, record, failure, earlier, [&](std::span<CaseRecord* const> others) {
    Turn again;
    std::optional<Failure> failed = await_ready(again, record);
    for (const CaseRecord* other : others) {
      if (failed) return failed;
      failed =
          failure_of(again.worker->run(other->request(Step::once), other->spec().deadline_s()));
    }
    return failed ? failed : failure_of(again.worker->run(request, record.spec().deadline_s()));
  });
}

void WorkerPool::add_reading(CaseRecord& record) {
  const auto is_capped = [](const Reading& reading) {
    return std::ranges::contains(reading.throttled, kPowerCap);
  };
  if (seconds_since(read_at_) > kReadingLifeS) {
    reading_ = job_.monitor.read(job_.device);
    own_processes_ = static_cast<int>(
        std::ranges::count_if(wave_, [](const Turn& turn) { return turn.worker != nullptr; }));
    // The next case must not start under this one's cap. One that stays has another cause.
    if (is_capped(reading_) && !capped_when_idle_) {
      for (const Clock::time_point began = Clock::now();
           !capped_when_idle_ && is_capped(job_.monitor.read(job_.device));) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        capped_when_idle_ = seconds_since(began) > kRestS;
      }
      reading_.own_power_cap = !capped_when_idle_;
      if (reading_.own_power_cap) std::erase(reading_.throttled, kPowerCap);
    } else if (!is_capped(reading_)) {
      capped_when_idle_ = false;
    }
    read_at_ = reading_.own_power_cap ? Clock::time_point() : Clock::now();
  }
  record.add(reading_, own_processes_);
}

}  // namespace harness
