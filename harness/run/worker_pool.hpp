// Workers come in waves. Starting one takes far longer than a run, but nothing may touch the GPU
// while a case is timed. So a wave's workers start together, while the last wave's exit and the
// first outputs are checked. Then they time one after another, and leave together.
#pragma once

#include <deque>

#include "run/device_job.hpp"

namespace harness {

class WorkerPool {
 public:
  explicit WorkerPool(const DeviceJob& job) : job_(job) {}

  // Each batch is one run of its cases.
  void run(std::deque<Batch> queue);

  // What the last wave cost apart from its cases, and each worker's share of that.
  double wave_start_s() const { return wave_start_s_; }
  double start_s() const { return wave_start_s_ / static_cast<double>(workers_); }

 private:
  // One run of a batch, and the worker that makes it. A failure ends the worker; the next case
  // starts another.
  struct Turn {
    Batch batch{};
    bool one_queue = false;
    std::unique_ptr<Runner> worker{};
    std::optional<Ready> ready{};
    Records served{};                            // by this worker
    std::map<int, CaseRecord*> thread_owners{};  // of the threads that they left in it
  };
  using Wave = std::vector<Turn>;

  Wave take_wave(std::deque<Batch>& queue) const;
  void start();
  std::vector<Batch> measure();
  void await_exits();
  void start_worker(Turn& turn, const CaseRecord& record) const;
  std::optional<Failure> await_ready(Turn& turn, const CaseRecord& record) const;
  void take_turn(Turn& turn, CaseRecord& record);
  double check(Turn& turn, CaseRecord& record);
  double serve(Turn& turn, CaseRecord& record, Step step);
  bool recover(Turn& turn, CaseRecord& record, const Request& request, const Failure& failure);
  bool fail_thread_owner(const Turn& turn, const Failure& failure, const CaseRecord* unless) const;
  void end_all_workers();
  void fail_case(const Turn& turn, CaseRecord& record, const Request& request,
                 const Failure& failure) const;
  void add_reading(CaseRecord& record);

  const DeviceJob& job_;
  Wave wave_;
  Wave leaving_;
  double wave_start_s_ = 0;
  std::size_t workers_ = 1;
  Reading reading_;
  Clock::time_point read_at_;
  int own_processes_ = 0;
  bool capped_when_idle_ = false;
};

}  // namespace harness
