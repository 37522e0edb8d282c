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
  // `state` says where launches start from and when they end, and counts them. It must outlive
  // this.
  Setup(Backend& backend, const Params& params, BufferRules rules, VerificationState& state);
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;
  ~Setup();

  void create(const harness_plugin& plugin);

  // Restores the buffers, and resets. The work may only be queued.
  void prepare(Prior prior = Prior::poison);
  // Undoes what the reset did to them.
  void prepare_results(Prior prior = Prior::poison);
  void launch();
  // Prepares, launches, and waits for the device.
  void launch_once(Prior prior = Prior::poison);
  int launches() const { return launches_; }
  // What an adapter's language may add to each operation, on the host.
  double dispatch_ns() const { return adapter_ == nullptr ? 0 : adapter_->dispatch_ns; }

  // Gives each of these inputs the values of its salt, or else its true ones. It may only be
  // queued.
  void set_values(const Salts& inputs, bool other);
  // The same, for the host's copies too.
  void change_values(const Salts& inputs, bool other);

  // Runs the plugin's check on what the buffers hold.
  CheckReport check();
  // The same where it is expected to fail.
  bool passes_check();

  std::deque<Buffer>& buffers() { return buffers_; }
  std::vector<Buffer*> results();  // the outputs and in-place buffers
  // Of the results; empty when there are none.
  std::string digest();
  struct Saved {
    std::vector<Block> blocks;
    std::vector<std::size_t> sizes;
  };
  Saved save_results();
  // Runs the check on those results, which may be another set-up's.
  bool passes_check_on(const Saved& saved);
  void verify_guards();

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
  // Has an adapter bring the last launch's outputs into their buffers. It may only be queued.
  void collect_outputs();

 private:
  template <class Service>
  static auto serve(void* self, Service service) noexcept;
  void offer_services();
  static const harness_ext_checks* offer_checks();
  static const harness_ext_inputs* offer_inputs();
  harness_buffer* allocate(const harness_buffer_spec& spec);
  bool same(Buffer& a, Buffer& b);
  void call(std::int32_t status);
  void report(std::uint32_t kind, const std::string& text);

  Backend& backend_;
  const Params& params_;
  BufferRules rules_;
  VerificationState& state_;
  std::map<std::string, harness_value> values_;
  harness_host host_{};
  harness_workload workload_{};
  const harness_ext_adapter* adapter_ = nullptr;
  bool uncollected_ = false;
  std::deque<Buffer> buffers_;
  std::vector<Block> gaps_;
  bool changed_in_place_ = false;
  bool created_ = false;
  bool scratch_kept_ = false;
  int launches_ = 0;
  Threads earlier_threads_;

  std::mutex mutex_;            // a check may call from several threads
  std::exception_ptr pending_;  // the first Failure or Skip that a service has met
  CheckReport report_;
  bool on_trial_ = false;
};

}  // namespace harness::worker
