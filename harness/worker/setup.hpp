// One set-up of one case: the plugin's workload, its buffers, and the services that it calls.
#pragma once

#include <harness/abi.h>

#include <deque>
#include <exception>
#include <mutex>
#include <set>

#include "protocol/messages.hpp"
#include "worker/backend.hpp"
#include "worker/buffer.hpp"

namespace harness::worker {

// Its functions throw Failure or Skip. After a Failure it must not be destroyed: the CUDA context
// may be spoiled, and the plugin's destructors would abort before the cause has been reported.
class Setup {
 public:
  Setup(Backend& backend, const Params& params, bool guarded);
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;
  ~Setup();

  void create(const harness_plugin& plugin);

  // Restores, poisons if asked, and resets. The work may only be queued.
  void prepare(bool poison);
  void launch();

  // Of the outputs and in-place buffers; empty when there are none.
  std::string digest();

  // After a launch has finished. The plugin's check is spared when the output has
  // `checked_digest`. Adds to `outcome`, and returns the digest.
  std::string verify(const std::string& checked_digest, bool poisoned, Outcome& outcome);

  Work work() const;
  std::vector<BufferRange> ranges() const;
  bool has_memory(std::uint32_t kind) const;
  bool has_managed_memory() const;
  // Whether `prepare` may wait for the device.
  bool prepare_may_block() const;

 private:
  template <class Service>
  static auto serve(void* self, Service service) noexcept;
  void offer_services();
  void call(std::int32_t status);
  void report(std::uint32_t kind, const std::string& text);
  Verification check(bool poisoned);

  Backend& backend_;
  const Params& params_;
  bool guarded_;
  std::map<std::string, harness_value> values_;
  harness_host host_{};
  harness_workload workload_{};
  std::deque<Buffer> buffers_;

  std::mutex mutex_;            // a check may call from several threads
  std::exception_ptr pending_;  // the first Failure or Skip that a service has met
  Verification verification_;
  std::set<std::string> passed_;
};

}  // namespace harness::worker
