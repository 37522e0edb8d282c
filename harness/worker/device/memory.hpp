// The memory of the device that runs a case. Errors are thrown as Failure.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "worker/kernels/contents.hpp"
#include "worker/kernels/inspection.hpp"

namespace harness::worker {

// The case does not apply here.
struct Skip {
  std::string reason;
};

constexpr bool is_managed(std::uint32_t kind) {
  return kind == HARNESS_MEMORY_MANAGED || kind == HARNESS_MEMORY_PREFETCHED;
}

// A kind of the harness's own: host memory for a copy of a buffer.
inline constexpr std::uint32_t kHostCopy = 0x100;

inline constexpr std::size_t kMostAudits = 256;

// `kind` is a HARNESS_MEMORY_*. Work may be queued on the device's stream: `download`, `wait` and
// whatever has a result return after all of it.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual void* allocate(std::size_t bytes, std::uint32_t kind) = 0;
  virtual void release(void* data, std::uint32_t kind) noexcept = 0;
  // With an offset, later device blocks of over 1 MiB lie that much further on, and come from an
  // arena where they fit. With none, each block is allocated as in any program, so a stray access
  // can fault.
  virtual void place(std::optional<std::size_t> /*offset*/) {}
  virtual void set(void* data, int byte, std::size_t bytes) = 0;
  virtual void fill(void* data, std::size_t bytes, const Pattern& pattern) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;  // from the host too
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual std::uint64_t digest(const void* data, std::size_t bytes) = 0;
  virtual Census census(const Units& units) = 0;
  virtual void wait() = 0;

  // Audits are numbered from 0. Taking their digests starts the numbers afresh.
  virtual void audit(std::span<const Audited> results, std::uint64_t expected,
                     std::size_t launch) = 0;
  virtual std::vector<std::uint64_t> take_digests(std::size_t count) = 0;

  // For managed memory.
  virtual void move_to_host(void* data, std::size_t bytes) = 0;
  virtual void prefetch(void* data, std::size_t bytes) = 0;
};

struct Release {
  Memory* memory = nullptr;
  std::uint32_t kind = 0;
  void operator()(void* block) const { memory->release(block, kind); }
};
using Block = std::unique_ptr<void, Release>;

// Null for no bytes.
inline Block allocate_block(Memory& memory, std::size_t bytes, std::uint32_t kind) {
  return {bytes == 0 ? nullptr : memory.allocate(bytes, kind), {&memory, kind}};
}

// For the harness's own copies, which go to the host where the device has no room.
Block allocate_spare(Memory& memory, std::size_t bytes);

struct Free {
  void operator()(void* data) const { std::free(data); }
};
using HostBlock = std::unique_ptr<void, Free>;

// Refuses what the host does not have free, where Linux would promise it and kill the worker later.
void require_host_memory(std::size_t bytes);
HostBlock allocate_on_host(std::size_t bytes);

std::unique_ptr<Memory> host_memory();

}  // namespace harness::worker
