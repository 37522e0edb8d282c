// The kernels and events that stand around a timed launch. They last as long as the worker.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

namespace harness::worker {

class Instruments {
 public:
  explicit Instruments(cudaStream_t stream);

  // Holds the stream until `open_gate`, so that a batch is queued before any of it runs. The wait
  // is bounded, because the host may itself be waiting for the stream. The next gate may be closed
  // before the stream has reached this one.
  void close_gate(double bound_ns);
  void open_gate();

  // Fills L2 by reading, pinned lines too. Writing would leave dirty lines for the workload to pay
  // for.
  void flush_l2();

  // An empty kernel, by which a trace is cut into samples.
  void mark();

  // Counts a multiprocessor's cycles for 100 µs. NVML gives only the clock that was asked for.
  double count_mhz();

  // The steps of the GPU's timer, which CUPTI reads, and of events.
  double timer_tick_ns();
  double event_tick_ns();

  // Event pairs, numbered from 0.
  void record_start(std::size_t pair);
  void record_end(std::size_t pair);
  bool has_started(std::size_t pair);
  void wait_for_end(std::size_t pair);
  double elapsed_ns(std::size_t pair);

 private:
  struct Pinned {
    unsigned opened;  // the number of the last gate that was opened
    double figure;
  };

  cudaStream_t stream_;
  volatile Pinned* pinned_ = nullptr;
  unsigned closed_ = 0;
  void* sweep_ = nullptr;
  std::size_t sweep_bytes_;
  unsigned sweep_blocks_;
  std::vector<cudaEvent_t> events_;
};

}  // namespace harness::worker
