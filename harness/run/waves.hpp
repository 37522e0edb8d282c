// Workers come in waves. Starting one takes far longer than a run, but nothing may touch the GPU
// while a case is timed. So a wave's workers start together, while the last wave's exit and the
// first outputs are checked. Then they time one after another, and leave together.
#pragma once

#include <deque>

#include "run/bench.hpp"

namespace harness {

inline constexpr std::size_t kWaveSize = 4;

class Waves {
 public:
  explicit Waves(const Bench& bench) : bench_(bench) {}

  // Each batch is one run of its cases.
  void run(std::deque<Batch> queue);

  // What the last wave cost apart from its cases, and each worker's share of that.
  double wave_start_s() const { return wave_start_s_; }
  double start_s() const { return wave_start_s_ / static_cast<double>(workers_); }

 private:
  struct Turn;
  using Wave = std::vector<Turn>;

  Wave take_wave(std::deque<Batch>& queue) const;
  void start(Wave& wave);
  std::vector<Batch> measure(Wave& wave);
  void see_off();
  void start_worker(Turn& turn, const Task& task) const;
  std::optional<Failure> await_ready(Turn& turn, const Task& task) const;
  double serve(Turn& turn, Task& task, const Wave* timed_in);
  void blame(Task& task, const Request& request, const Failure& failure, bool had_company) const;
  void add_reading(Task& task, const Wave& wave);

  const Bench& bench_;
  std::vector<std::unique_ptr<Worker>> leaving_;
  double wave_start_s_ = 0;
  std::size_t workers_ = 1;
  Reading reading_;
  Clock::time_point read_at_;
  int own_processes_ = 0;
};

}  // namespace harness
