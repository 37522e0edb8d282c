// One of a workload's buffers, with its guard bands, its state at a launch's start and host views.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "protocol/messages.hpp"
#include "worker/device/memory.hpp"

namespace harness::worker {

// Makes every float input a NaN.
inline constexpr std::uint64_t kNanSalt = UINT64_MAX;
// Gives every element the value of the first.
inline constexpr std::uint64_t kFlatSalt = kNanSalt - 1;

// How a set-up's buffers are made.
struct BufferRules {
  bool guarded = true;     // guard bands would hide an overrun from a sanitizer
  bool poisoned = true;    // and poison a read of unwritten memory
  std::uint64_t salt = 0;  // any other gives other inputs
};

// Plugins hold it by its base.
class Buffer : public harness_buffer {
 public:
  // `index` makes neighbours' guard bands differ, so that copying one into another shows.
  Buffer(Memory& memory, const harness_buffer_spec& spec, const BufferRules& rules,
         std::size_t index);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Makes what it holds now the state that launches start from. Returns whether that is new.
  bool settle();
  // Gives an input or an in-place buffer other values of the same kind, where there can be any.
  void reseed(std::uint64_t salt);

  // Untimed, before a launch. An output gets `poison`, unless that is null.
  void prepare(const Pattern* poison);
  void begin_launch();  // timed

  const void* view(std::uint32_t which, bool on_gpu);
  void forget_view();
  bool is_changed_scratch() { return role_ == HARNESS_ROLE_SCRATCH && has_changed(); }
  std::uint64_t digest() { return memory_.digest(data, bytes_); }
  bool is_as_at_start() { return digest() == memory_.digest(start_.get(), bytes_); }  // in place
  Units units() const { return {data, bytes_, unit_bytes_, infinity_}; }
  Census census();  // of the elements that are meant to be written

  Block save();
  void load(const Block& saved);
  void fill(const Pattern& pattern);

  // Each throws Failure.
  void verify_guards();
  void verify_unchanged();

  std::uint32_t role() const { return role_; }
  bool is_result() const { return role_ == HARNESS_ROLE_OUTPUT || role_ == HARNESS_ROLE_INOUT; }
  std::uint32_t kind() const { return kind_; }
  std::size_t element_bytes() const { return element_bytes_; }
  std::size_t meant_count() const { return first.value_or(bytes_ / element_bytes_); }
  BufferRange range() const;

  std::optional<std::size_t> first;  // of an output that is partial by design

 private:
  Block allocate(std::size_t bytes);
  std::byte* at(std::ptrdiff_t offset) const { return static_cast<std::byte*>(data) + offset; }
  void remember();
  bool has_changed();

  Memory& memory_;
  std::string name_;
  std::uint32_t role_;
  std::uint32_t kind_;
  std::size_t element_bytes_;
  unsigned unit_bytes_;
  std::uint64_t infinity_;
  std::optional<Pattern> pattern_;  // unless the contents were given
  BufferRules rules_;
  std::size_t bytes_ = 0;
  std::ptrdiff_t guard_bytes_;
  unsigned char guard_value_;
  Block block_;
  Block start_;  // of an in-place buffer, and of scratch that has been written
  std::uint64_t input_digest_ = 0;
  std::array<HostBlock, 2> copies_;
};

}  // namespace harness::worker
