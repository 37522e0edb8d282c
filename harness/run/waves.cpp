#include "run/waves.hpp"

#include <algorithm>
#include <set>

#include "diagnose/failure.hpp"
#include "result/variables.hpp"

namespace harness {
namespace {

// A reading takes a while, and the GPU's state changes slowly.
constexpr double kReadingLifeS = 0.02;
constexpr double kExitDeadlineS = 10;
// The number of work queues to the GPU. Making them is most of a context's cost.
constexpr const char* kQueues = "CUDA_DEVICE_MAX_CONNECTIONS";

}  // namespace

// One run of a batch, and the worker that makes it. A failure ends the worker; the next case
// starts another.
struct Waves::Turn {
  Batch batch;
  bool one_queue = false;
  std::unique_ptr<Worker> worker{};
  std::optional<Ready> ready{};
  const Task* first_served = nullptr;
  bool served_several = false;
};

void Waves::run(std::deque<Batch> queue) {
  while (!queue.empty()) {
    Wave wave = take_wave(queue);
    if (wave.empty()) return;
    start(wave);
    const std::vector<Batch> put_off = measure(wave);
    queue.insert(queue.begin(), put_off.begin(), put_off.end());
  }
}

// A case's first run has every queue, and finds out whether one would do. Its other runs in that
// wave start before this is known, and assume so, as it is true of most workloads.
Waves::Wave Waves::take_wave(std::deque<Batch>& queue) const {
  Wave wave;
  std::set<const Task*> earlier;
  const auto one_queue_may_do = [&](const Task* task) {
    return task->plan() ? task->plan()->one_queue : earlier.contains(task);
  };
  for (; !queue.empty() && wave.size() < (bench_.exclusive ? 1 : kWaveSize); queue.pop_front()) {
    Batch& batch = queue.front();
    std::erase_if(batch, [](const Task* task) { return task->is_closed(); });
    if (batch.empty()) continue;
    const bool ours_to_set = bench_.device.kind == DeviceKind::gpu && variable(kQueues).empty() &&
                             !batch[0]->spec().env.contains(kQueues);
    const bool one_queue = ours_to_set && std::all_of(batch.begin(), batch.end(), one_queue_may_do);
    earlier.insert(batch.begin(), batch.end());
    wave.push_back({std::move(batch), one_queue});
  }
  return wave;
}

void Waves::start(Wave& wave) {
  if (bench_.exclusive) see_off();
  const Clock::time_point began = Clock::now();
  for (Turn& turn : wave) start_worker(turn, *turn.batch[0]);
  double observing_s = 0;
  for (Turn& turn : wave) {
    for (Task* task : turn.batch) {
      // On the CPU there is no start to hide a check behind, and nothing to trace.
      if (task->is_observed() || task->is_closed() || bench_.device.kind == DeviceKind::cpu) {
        continue;
      }
      observing_s += serve(turn, *task, nullptr);
    }
  }
  for (Turn& turn : wave) {
    // A worker that failed to start is started again for its first case, which takes the blame.
    if (turn.worker && await_ready(turn, *turn.batch[0])) turn.worker.reset();
  }
  see_off();
  wave_start_s_ = seconds_since(began) - observing_s;
  workers_ = wave.size();
}

// Returns the runs that proved to need more queues than their workers had.
std::vector<Batch> Waves::measure(Wave& wave) {
  std::vector<Batch> put_off;
  for (Turn& turn : wave) {
    Batch& unserved = put_off.emplace_back();
    for (Task* task : turn.batch) {
      if (task->is_closed()) continue;
      if (turn.one_queue && !task->plan().value_or(Plan{}).one_queue) {
        unserved.push_back(task);
      } else {
        task->last_run_s = serve(turn, *task, &wave);
      }
    }
  }
  for (Turn& turn : wave) {
    if (!turn.worker) continue;
    turn.worker->process().close_input();
    leaving_.push_back(std::move(turn.worker));
  }
  return put_off;
}

void Waves::see_off() {
  for (const auto& worker : leaving_) worker->process().wait(deadline_in(kExitDeadlineS));
  leaving_.clear();
}

void Waves::start_worker(Turn& turn, const Task& task) const {
  turn.worker = bench_.start_worker(task, Purpose::timing, {},
                                    turn.one_queue ? Variables{{kQueues, "1"}} : Variables{});
  turn.ready.reset();
  turn.first_served = nullptr;
  turn.served_several = false;
}

std::optional<Failure> Waves::await_ready(Turn& turn, const Task& task) const {
  if (!turn.worker) start_worker(turn, task);
  if (turn.ready) return std::nullopt;
  Message answer = turn.worker->await(&Message::ready, start_deadline_s(task));
  turn.ready = std::move(answer.ready);
  return answer.failure;
}

// Without `timed_in`, the case is only observed. Returns the seconds that it took.
double Waves::serve(Turn& turn, Task& task, const Wave* timed_in) {
  bench_.on_start(task);
  const Request request = task.request(timed_in != nullptr);
  Message answer;
  answer.failure = await_ready(turn, task);
  const Clock::time_point began = Clock::now();
  if (!answer.failure) answer = turn.worker->run(request, task.spec().deadline_s());
  const double seconds = seconds_since(began);

  if (turn.first_served == nullptr) turn.first_served = &task;
  turn.served_several = turn.served_several || turn.first_served != &task;
  if (answer.failure) {
    turn.worker.reset();
    blame(task, request, *answer.failure, turn.served_several);
    bench_.on_news(task, {});
    return seconds;
  }
  task.add(*answer.outcome, *turn.ready);
  if (timed_in != nullptr) add_reading(task, *timed_in);
  bench_.on_news(task, answer.outcome->libraries);
  return seconds;
}

void Waves::blame(Task& task, const Request& request, const Failure& failure,
                  bool had_company) const {
  const Situation situation = bench_.situation_of(task.spec());
  task.fail(failure, situation);
  if (!had_company) return;
  bench_.on_news(task, {});  // it is saved before the second wait
  Turn turn;
  std::optional<Failure> alone = await_ready(turn, task);
  if (!alone) alone = turn.worker->run(request, task.spec().deadline_s()).failure;
  task.close([&](Case& result) {
    const auto note = compare_with_alone(
        result.diagnoses[0], alone ? std::optional(explain(*alone, situation)) : std::nullopt);
    if (note) result.diagnoses.push_back(*note);
  });
}

void Waves::add_reading(Task& task, const Wave& wave) {
  if (seconds_since(read_at_) > kReadingLifeS) {
    reading_ = bench_.rig.read(bench_.device);
    read_at_ = Clock::now();
    own_processes_ = static_cast<int>(std::count_if(
        wave.begin(), wave.end(), [](const Turn& turn) { return turn.worker != nullptr; }));
  }
  task.add(reading_, own_processes_);
}

}  // namespace harness
