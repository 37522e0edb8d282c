// What a set-up in Python has done in C++: all that touches an array's elements, and all that
// happens between launches. Each function returns 0, or 1 after reporting an error to the host.
#include "services.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <harness/sdk/entry.hpp>
#include <span>

namespace harness::worker {
namespace {

cudaStream_t stream_of(const harness_host* host) { return static_cast<cudaStream_t>(host->stream); }

std::int32_t guarded(const harness_host* host, auto step) {
  return detail::Instance{host}.guarded(step);
}

template <class T>
void compare_as(const harness_host* host, harness_buffer* actual, harness_buffer* expected,
                std::size_t count, Tolerance tolerance) {
  const harness::Buffer<T> got(host, actual, count);
  const harness::Buffer<T> wanted(host, expected, count);
  if constexpr (std::is_integral_v<T>) {
    Check(host).equal(got, wanted);
  } else {
    Check(host).near(got, wanted, tolerance);
  }
}

using Compare = decltype(&compare_as<float>);

template <class... Ts>
Compare of_size(int bytes) {
  Compare chosen = nullptr;
  ((chosen = bytes == sizeof(Ts) ? compare_as<Ts> : chosen), ...);
  return chosen;
}

Compare compare_for(const Array& array, bool is_signed) {
  using namespace std;
  switch (array.real) {
    case Real::none:
      return is_signed ? of_size<int8_t, int16_t, int32_t, int64_t>(array.unit_bytes)
                       : of_size<uint8_t, uint16_t, uint32_t, uint64_t>(array.unit_bytes);
    case Real::bfloat16:
      return compare_as<__nv_bfloat16>;
    case Real::fp8_e4m3:
      return compare_as<__nv_fp8_e4m3>;
    case Real::fp8_e5m2:
      return compare_as<__nv_fp8_e5m2>;
    default:
      return of_size<__half, float, double>(array.unit_bytes);
  }
}

// Returns whether that settled it. Otherwise the host's comparison says what is wrong.
bool compare_in_place(const harness_host* host, const Array& array, harness_buffer* actual,
                      harness_buffer* expected, Tolerance tolerance) {
  const Likeness found = compare_on_gpu(array, expected->data, tolerance, stream_of(host));
  if (found.mismatches == 0) {
    Check(host).pass({actual, actual->name, static_cast<std::uint64_t>(count_of(array)),
                      found.worst_error, found.inexact > 0 ? 1U : 0U},
                     found.zeros, tolerance);
  } else if (detail::checks_of(host)->on_trial(host->self) != 0) {
    host->report(host->self, HARNESS_REPORT_WRONG, actual->name);
  } else {
    return false;
  }
  return true;
}

std::int32_t for_each_output(void* self, auto step) {
  const auto& outputs = *static_cast<const Outputs*>(self);
  return guarded(outputs.host, [&] {
    for (const Output& output : std::span(outputs.each, outputs.count)) {
      if (output.returned.data != nullptr) step(output, stream_of(outputs.host));
    }
  });
}

}  // namespace

// The framework's allocator hands the next launch the memory that the last one returned. So that
// gets what the output's buffer begins a launch with.
std::int32_t prepare_outputs(void* self) {
  return for_each_output(self, [](const Output& output, cudaStream_t stream) {
    if (output.overwrite != 0) copy_array(output.returned, output.buffer, stream);
  });
}

std::int32_t collect_outputs(void* self) {
  return for_each_output(self, [](const Output& output, cudaStream_t stream) {
    copy_array(output.buffer, output.returned, stream);
  });
}

extern "C" {

std::int32_t harness_python_copy(const harness_host* host, const Array* to, const Array* from) {
  return guarded(host, [&] { copy_array(*to, *from, stream_of(host)); });
}

std::int32_t harness_python_poison(const harness_host* host, const Array* array) {
  return guarded(host, [&] { poison_array(*array, stream_of(host)); });
}

std::int32_t harness_python_wait(const harness_host* host) {
  return guarded(host, [&] {
    if (host->on_gpu != 0) require(cudaDeviceSynchronize(), "waiting for the GPU");
  });
}

// `array` describes `actual` as one row, and `expected` is like it.
std::int32_t harness_python_compare(const harness_host* host, const Array* array,
                                    std::int32_t is_signed, harness_buffer* actual,
                                    harness_buffer* expected, double rtol, double atol) {
  return guarded(host, [&] {
    const Tolerance tolerance{.abs = atol, .rel = rtol};
    if (host->on_gpu != 0 && array->real != Real::none &&
        compare_in_place(host, *array, actual, expected, tolerance)) {
      return;
    }
    compare_for(*array, is_signed != 0)(host, actual, expected, count_of(*array), tolerance);
  });
}
}

}  // namespace harness::worker
