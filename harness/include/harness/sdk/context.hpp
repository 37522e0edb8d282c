// What a plugin's set-up function is given: the case's parameters, its device and its buffers.
#pragma once

#include <harness/sdk/buffer.hpp>

#include <cstring>
#include <memory>
#include <string>
#include <utility>

namespace harness {

// Valid during set-up only. The buffers that it returns live as long as the workload.
class Context {
 public:
  Context(const harness_host* host, const harness_plugin* plugin) : host_(host), plugin_(plugin) {}

  bool on_gpu() const { return host_->on_gpu != 0; }

  // The stream that launches get, for library handles and untimed work.
  cudaStream_t stream() const { return static_cast<cudaStream_t>(host_->stream); }

  [[noreturn]] void skip(std::string reason) const { throw detail::Skip{std::move(reason)}; }

  // T is bool, std::string or a number type. A value that does not fit T is an error.
  template <class T>
  T param(const std::string& name) const {
    const harness_value value = *detail::granted(host_->param(host_->self, name.c_str()));
    std::uint32_t type = HARNESS_PARAM_TEXT;
    for (std::uint32_t i = 0; i < plugin_->param_count; ++i) {
      if (std::strcmp(plugin_->params[i].name, name.c_str()) == 0) type = plugin_->params[i].type;
    }
    if constexpr (std::is_same_v<T, bool>) {
      if (type == HARNESS_PARAM_BOOL) return value.integer != 0;
    } else if constexpr (std::is_integral_v<T>) {
      if (type == HARNESS_PARAM_INT) {
        if (std::in_range<T>(value.integer)) return static_cast<T>(value.integer);
        throw Error(detail::printed("%s=%lld does not fit the type that the plugin reads it as",
                                    name.c_str(), static_cast<long long>(value.integer)));
      }
    } else if constexpr (std::is_floating_point_v<T>) {
      if (type == HARNESS_PARAM_REAL) return static_cast<T>(value.real);
      if (type == HARNESS_PARAM_INT) return static_cast<T>(value.integer);
    } else {
      if (type == HARNESS_PARAM_TEXT) return T(value.text);
    }
    throw Error(
        detail::printed("the plugin reads '%s' as another type than it declared", name.c_str()));
  }

  // Must not change. The options are a fill, a Memory and `fixed`. With no fill the values are
  // seeded by the name: any integer, or floats from -1 to 1. A fill is range(a, b), constant(v), a
  // container of T, or a function of the index.
  template <class T, class... Options>
  Buffer<T> input(const std::string& name, std::size_t count, Options&&... options) const {
    return filled<T>(name, HARNESS_ROLE_INPUT, count, options...);
  }

  // For work in place: filled as an input is, and restored before every launch.
  template <class T, class... Options>
  Buffer<T> inout(const std::string& name, std::size_t count, Options&&... options) const {
    return filled<T>(name, HARNESS_ROLE_INOUT, count, options...);
  }

  // Poisoned before every launch.
  template <class T>
  Buffer<T> output(const std::string& name, std::size_t count,
                   Memory memory = Memory::device) const {
    return filled<T>(name, HARNESS_ROLE_OUTPUT, count, memory);
  }

  // Working storage. Every launch finds it as the set-up left it.
  template <class T = std::byte>
  Buffer<T> scratch(const std::string& name, std::size_t count,
                    Memory memory = Memory::device) const {
    return filled<T>(name, HARNESS_ROLE_SCRATCH, count, memory);
  }

 private:
  template <class T, class... Options>
  Buffer<T> filled(const std::string& name, std::uint32_t role, std::size_t count,
                   Options&... options) const {
    harness_buffer_spec spec = detail::spec_of<T>(name.c_str(), role, count, Memory::device);
    std::unique_ptr<T[]> made;
    (apply(spec, made, options), ...);
    const Buffer<T> buffer = detail::allocate<T>(host_, spec);
    if constexpr ((std::is_same_v<std::remove_const_t<Options>, Fixed> || ...)) {
      // A harness that lacks the extension varies no input while it times.
      if (const void* inputs = host_->extension(host_->self, HARNESS_EXT_INPUTS))
        static_cast<const harness_ext_inputs*>(inputs)->fixed(host_->self, buffer.handle());
    }
    return buffer;
  }

  // `made` keeps the values that a function gives.
  template <class T, class Fill>
  static void apply(harness_buffer_spec& spec, std::unique_ptr<T[]>& made, Fill& fill) {
    [[maybe_unused]] const std::size_t count = spec.count;
    if constexpr (std::is_same_v<std::remove_const_t<Fill>, Fixed>) {
      return;
    } else if constexpr (std::is_same_v<std::remove_const_t<Fill>, Memory>) {
      spec.memory = static_cast<std::uint32_t>(fill);
    } else if constexpr (std::is_invocable_v<Fill&, std::size_t>) {
      made = std::make_unique<T[]>(count);
      for (std::size_t i = 0; i < count; ++i) made[i] = static_cast<T>(fill(i));
      spec.fill = HARNESS_FILL_GIVEN;
      spec.given = made.get();
    } else if constexpr (requires { fill.low; }) {
      static_assert(detail::element_of<T>() != HARNESS_ELEMENT_BYTES, "a range needs numbers");
      spec.fill = HARNESS_FILL_RANGE;
      spec.low = bound<T>(fill.low);
      spec.high = bound<T>(fill.high);
      if (fill.high < fill.low)
        throw Error(detail::printed("the range of '%s' is empty", spec.name));
    } else {
      const T* given = std::data(fill);
      spec.fill = HARNESS_FILL_GIVEN;
      spec.given = given;
      if (std::size(fill) != count) {
        throw Error(detail::printed("'%s' has %zu elements, but was given %zu", spec.name, count,
                                    static_cast<std::size_t>(std::size(fill))));
      }
    }
  }

  template <class T, class Number>
  static harness_value bound(Number value) {
    if constexpr (std::is_integral_v<T>) {
      return {static_cast<std::int64_t>(value), 0, nullptr};
    } else {
      return {0, static_cast<double>(value), nullptr};
    }
  }

  const harness_host* host_;
  const harness_plugin* plugin_;
};

}  // namespace harness
