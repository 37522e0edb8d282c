// One set-up of one case: the plugin's workload, its buffers, and the services that it calls.
#pragma once

#include <harness/abi.h>

#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "protocol/messages.hpp"
#include "worker/device/backend.hpp"
#include "worker/plugin/buffer.hpp"
#include "worker/plugin/threads.hpp"

namespace harness::worker {

// What a check that passed had to say.
struct CheckReport : Verification {
  std::map<const Buffer*, bool> compared;  // element by element, and whether inexactly
  bool opaque = false;                     // something else passed too
  bool loose = false;                      // the doubt is the plugin's own
};

// Its functions throw Failure or Skip. After a Failure that is not a wrong result it must not be
// destroyed: the CUDA context may be spoiled, and the plugin's destructors would abort before the
// cause has been reported.
class Setup {
 public:
  // `proof` says where launches start from and when they end. It must outlive this.
  Setup(Backend& backend, const Params& params, const BufferRules& rules, const Proof& proof);
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;
  ~Setup();

  void create(const harness_plugin& plugin);

  // Restores, poisons unless `poison` is null, and resets. The work may only be queued.
  void prepare(const Pattern* poison = &kPoison);
  // Undoes what the reset did to them.
  void prepare_results(const Pattern* poison = &kPoison);
  void launch();
  void reseed(std::uint64_t salt);  // each buffer

  // Runs the plugin's check on what the buffers hold.
  CheckReport check();
  // The same where it is expected to fail.
  bool passes_check();

  std::deque<Buffer>& buffers() { return buffers_; }
  std::vector<Buffer*> results();  // the outputs and in-place buffers
  // Of the results; empty when there are none.
  std::string digest();

  Memory& memory() { return backend_.memory(); }
  Work work() const;
  std::vector<BufferRange> ranges() const;
  bool has_check() const { return workload_.check != nullptr; }
  bool has_reset() const { return workload_.reset != nullptr; }
  bool has_memory(std::uint32_t kind) const;
  bool has_managed_memory() const;
  bool changed_in_place() const { return changed_in_place_; }  // the plugin's set-up did
  // Whether `prepare` may wait for the device.
  bool prepare_may_block() const;

 protected:
  static std::string name_of_digests(const std::vector<std::uint64_t>& digests);

 private:
  template <class Service>
  static auto serve(void* self, Service service) noexcept;
  void offer_services();
  static const harness_ext_checks* offer_checks();
  harness_buffer* allocate(const harness_buffer_spec& spec);
  bool same(Buffer& a, Buffer& b);
  void call(std::int32_t status);
  void report(std::uint32_t kind, const std::string& text);

  Backend& backend_;
  const Params& params_;
  BufferRules rules_;
  const Proof& proof_;
  std::map<std::string, harness_value> values_;
  harness_host host_{};
  harness_workload workload_{};
  std::deque<Buffer> buffers_;
  std::vector<Block> gaps_;
  bool changed_in_place_ = false;
  int prepared_ = 0;
  Threads earlier_threads_;

  std::mutex mutex_;            // a check may call from several threads
  std::exception_ptr pending_;  // the first Failure or Skip that a service has met
  CheckReport report_;
  bool on_trial_ = false;
};

// Replaces the last set-up with a fresh one, whose inputs have this salt.
using FreshSetup = std::function<Setup&(std::uint64_t salt)>;

}  // namespace harness::worker
