// Typed views of the buffers that the harness owns, and the ways to fill them.
#pragma once

#include <harness/abi.h>
#include <harness/sdk/error.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

// Declared here so that only plugins that use them pay for their headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace harness {

// On the CPU every kind is ordinary memory.
enum class Memory : std::uint32_t {
  device = HARNESS_MEMORY_DEVICE,
  pinned = HARNESS_MEMORY_PINNED,
  managed = HARNESS_MEMORY_MANAGED,        // each launch starts with the pages on the host
  prefetched = HARNESS_MEMORY_PREFETCHED,  // the same, and moving them by prefetch is timed
};

// For an input that the harness must give no other values, because the set-up or the first launch
// prepares from it, or because the workload accepts only these.
inline constexpr struct Fixed {
} fixed;

// Seeded random values from `low` to `high`, both included.
template <class Number>
struct Range {
  Number low;
  Number high;
};

template <class Number>
Range<Number> range(Number low, std::type_identity_t<Number> high) {
  return {low, high};
}

template <class Number>
Range<Number> constant(Number value) {
  return {value, value};
}

namespace detail {

// Null under a harness that is older than the extension.
inline const harness_ext_checks* checks_of(const harness_host* host) {
  return static_cast<const harness_ext_checks*>(host->extension(host->self, HARNESS_EXT_CHECKS));
}

}  // namespace detail

// Cheap to copy: capture it by value.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const harness_host* host, harness_buffer* buffer, std::size_t size)
      : host_(host), buffer_(buffer), data_(static_cast<T*>(buffer->data)), size_(size) {}

  // Points into the memory of the device that runs the case.
  __host__ __device__ T* data() const { return data_; }
  __host__ __device__ std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  const char* name() const { return buffer_->name; }

  // A host copy of the contents, valid until the next launch.
  const T* host() const { return view(HARNESS_VIEW_CURRENT); }
  // A host copy of what an input or an in-place buffer holds when a launch begins.
  const T* initial() const { return view(HARNESS_VIEW_INITIAL); }

  // The first `count` elements. It also tells the harness that the rest is no part of the answer,
  // and need not be written.
  Buffer first(std::size_t count) const {
    if (count > size_) {
      throw Error(detail::printed("%s.first(%zu) asks for more than its %zu elements", name(),
                                  count, size_));
    }
    if (const auto* checks = detail::checks_of(host_)) checks->first(host_->self, buffer_, count);
    Buffer part = *this;
    part.size_ = count;
    part.whole_ = whole_ && count == size_;
    return part;
  }

  harness_buffer* handle() const { return buffer_; }
  bool is_whole() const { return whole_; }

 private:
  const T* view(std::uint32_t which) const {
    const void* copy = __atomic_load_n(&buffer_->views[which], __ATOMIC_ACQUIRE);
    if (copy == nullptr) copy = detail::granted(host_->fetch(host_->self, buffer_, which));
    return static_cast<const T*>(copy);
  }

  const harness_host* host_ = nullptr;
  harness_buffer* buffer_ = nullptr;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  bool whole_ = true;
};

namespace detail {

template <class T>
constexpr std::uint32_t element_of() {
  if (std::is_same_v<T, __nv_bfloat16>) return HARNESS_ELEMENT_BFLOAT16;
  if (std::is_same_v<T, __nv_fp8_e4m3>) return HARNESS_ELEMENT_FP8_E4M3;
  if (std::is_same_v<T, __nv_fp8_e5m2>) return HARNESS_ELEMENT_FP8_E5M2;
  if (std::is_same_v<T, __half> || std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return HARNESS_ELEMENT_FLOAT;
  }
  return std::is_integral_v<T> ? HARNESS_ELEMENT_INTEGER : HARNESS_ELEMENT_BYTES;
}

template <class T>
harness_buffer_spec spec_of(const char* name, std::uint32_t role, std::size_t count,
                            Memory memory) {
  harness_buffer_spec spec{};
  spec.name = name;
  spec.role = role;
  spec.memory = static_cast<std::uint32_t>(memory);
  spec.element = element_of<T>();
  spec.element_bytes = sizeof(T);
  spec.count = count;
  if (std::is_same_v<T, bool>) {
    spec.fill = HARNESS_FILL_RANGE;
    spec.high.integer = 1;
  }
  return spec;
}

template <class T>
Buffer<T> allocate(const harness_host* host, const harness_buffer_spec& spec) {
  return {host, granted(host->allocate(host->self, &spec)), spec.count};
}

}  // namespace detail
}  // namespace harness
