// One of a workload's buffers, with its guard bands, its state at a launch's start and host views.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "protocol/messages.hpp"
#include "worker/device/memory.hpp"

namespace harness::worker {

// How a set-up's buffers are made.
struct BufferRules {
  bool guarded = true;   // guard bands would hide an overrun from a sanitizer
  bool poisoned = true;  // and poison a read of unwritten memory
  // Whether an input of that name may get other values, for which given ones must be kept.
  std::function<bool(const std::string&)> may_vary = [](const std::string&) { return false; };
  Salts salts{};  // of the inputs that begin with other values
};

// What an output holds when a launch begins.
enum class Prior { untouched, poison, other_poison, noise };

// Plugins hold it by its base.
class Buffer : public harness_buffer {
 public:
  // `index` makes neighbours' guard bands differ, so that copying one into another shows. `twins`
  // is how many earlier buffers have its name.
  Buffer(Memory& memory, const harness_buffer_spec& spec, const BufferRules& rules,
         std::size_t index, std::size_t twins);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Makes what it holds now the state that launches start from. Returns whether that is new.
  bool save_start_state();
  // Gives launches the values of that salt to start from; 0 gives the true ones. It may only be
  // queued, and host copies keep their values until `refresh_views`.
  void set_values(int salt);
  void refresh_views(bool on_gpu);
  // Whether there are other values for it, and the set-up left its own as they were. It spoils
  // them.
  bool can_vary();
  void prepare(Prior prior);  // untimed, before a launch
  void begin_launch();        // timed

  const void* view(std::uint32_t which, bool on_gpu);
  void forget_view();
  bool is_changed_scratch() { return role_ == HARNESS_ROLE_SCRATCH && has_changed(); }
  std::uint64_t digest() { return memory_.digest(data, bytes_); }
  bool is_as_at_start() { return digest() == memory_.digest(start_.get(), bytes_); }  // in place
  Units units() const { return {data, bytes_, unit_bytes_, real_, poison().seed}; }
  const Pattern& poison() const {
    return real_ != Real::none && unit_bytes_ == 1 ? kFp8Poison : kPoison;
  }
  Census census();  // of the elements that are meant to be written

  Block save();
  void load(const Block& saved);
  void fill(const Pattern& pattern, std::size_t begin = 0, std::size_t end = SIZE_MAX);  // bytes

  // Each throws Failure.
  void verify_guards();
  void verify_unchanged();

  std::uint32_t role() const { return role_; }
  bool is_result() const { return role_ == HARNESS_ROLE_OUTPUT || role_ == HARNESS_ROLE_INOUT; }
  std::uint32_t kind() const { return kind_; }
  std::size_t element_bytes() const { return element_bytes_; }
  std::size_t meant_count() const { return first.value_or(bytes_ / element_bytes_); }
  BufferRange range() const;
  // In the device's memory: the workload's own bytes, and all that were allocated for it.
  std::size_t device_bytes() const { return kind_ == HARNESS_MEMORY_PINNED ? 0 : bytes_; }
  std::size_t allocated_bytes() const;

  std::optional<std::size_t> first;  // of a result that is partial by design
  bool is_fixed = false;

 private:
  Block allocate(std::size_t bytes);
  std::byte* at(std::ptrdiff_t offset) const { return static_cast<std::byte*>(data) + offset; }
  void* start_data() const { return start_ ? start_.get() : data; }
  void remember();
  bool has_changed();

  Memory& memory_;
  std::string name_;
  std::uint32_t role_;
  std::uint32_t kind_;
  std::size_t element_bytes_;
  unsigned unit_bytes_;
  Real real_;
  std::optional<Pattern> pattern_;  // of an input or an in-place buffer that can be filled again
  BufferRules rules_;
  std::size_t bytes_ = 0;
  std::ptrdiff_t guard_bytes_;
  unsigned char guard_value_;
  Block block_;
  Block start_;  // of an in-place buffer, and of scratch that has been written
  Block given_;  // a copy of given reals that may be varied
  std::uint64_t input_digest_ = 0;
  std::array<Block, 2> copies_;
};

}  // namespace harness::worker
