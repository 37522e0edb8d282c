// The kernels and events that stand around a timed launch. They last as long as the worker.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace harness::worker {

class Instruments {
 public:
  virtual ~Instruments() = default;

  // Holds the stream until `open_gate`, so that a batch is queued before any of it runs. The wait
  // is bounded, because the host may itself be waiting for the stream.
  virtual void close_gate(double bound_ns) = 0;
  virtual void open_gate() = 0;

  // Fills L2 by reading, pinned lines too. Writing would leave dirty lines for the workload to pay
  // for.
  virtual void flush_l2() = 0;

  // An empty kernel, by which a trace is cut into samples.
  virtual void mark() = 0;

  // Counts a multiprocessor's cycles for 100 µs. NVML gives only the clock that was asked for.
  virtual double count_mhz() = 0;

  // The steps of the GPU's timer, which CUPTI reads, and of events.
  virtual double timer_tick_ns() = 0;
  virtual double event_tick_ns() = 0;

  // Event pairs, numbered from 0.
  virtual void record_start(std::size_t pair) = 0;
  virtual void record_end(std::size_t pair) = 0;
  virtual bool has_started(std::size_t pair) = 0;
  virtual void wait_for_end(std::size_t pair) = 0;
  virtual double elapsed_ns(std::size_t pair) = 0;

  // Whether the host may touch managed memory while a kernel runs.
  virtual bool shares_managed_memory() = 0;
};

std::unique_ptr<Instruments> instruments_for(cudaStream_t stream);

}  // namespace harness::worker
