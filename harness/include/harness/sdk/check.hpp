// Compares a workload's output with what it should be, and records its metrics.
#pragma once

#include <harness/sdk/compare.hpp>

#include <cstring>
#include <string>

namespace harness {

// `expected` is a function of the index (called once for each, in order), a container, or another
// buffer.
class Check {
 public:
  explicit Check(const harness_host* host) : host_(host), checks_(detail::checks_of(host)) {}

  // A real `expected` is rounded to the buffer's type. One that the type cannot hold is a mismatch,
  // and so is a NaN.
  template <class T, class Expected>
  void equal(const Buffer<T>& actual, Expected&& expected) {
    exactly(actual, expected, false);
  }

  // As `equal`, but a NaN that the workload wrote matches a NaN.
  template <class T, class Expected>
  void equal_nan(const Buffer<T>& actual, Expected&& expected) {
    exactly(actual, expected, true);
  }

  template <class T, class Expected>
  void near(const Buffer<T>& actual, Expected&& expected,
            Tolerance tolerance = tolerance_for<T>()) {
    harness_comparison made = comparison_of(actual);
    detail::Zeros zeros;
    const auto matches = [&](const T* values, std::size_t i, const auto& want) {
      const auto got = static_cast<double>(detail::plain(values[i]));
      const auto wanted = static_cast<double>(detail::plain(want));
      const double rounded = rounded_to<T>(wanted);
      zeros.see(got, rounded, tolerance);
      made.inexact |= got != rounded ? 1 : 0;
      if (std::abs(got - wanted) > made.worst_error) made.worst_error = std::abs(got - wanted);
      const bool both_rounded = std::is_same_v<std::remove_cvref_t<decltype(want)>, T>;
      const double rel = tolerance.rel + (both_rounded ? tolerance.rel_if_rounded : 0);
      return detail::within(got, wanted, {.abs = tolerance.abs, .rel = rel});
    };
    if (compare(actual, expected, describe(tolerance).c_str(), matches))
      pass(made, zeros, tolerance);
  }

  // For a single figure that the plugin derives from its output.
  void near(const std::string& what, double actual, double expected, Tolerance tolerance) {
    if (!detail::within(actual, expected, tolerance)) {
      return report(
          HARNESS_REPORT_WRONG,
          detail::printed("%s is %s, expected %s%s", what.c_str(), detail::Shown(actual).text,
                          detail::Shown(expected).text, describe(tolerance).c_str()));
    }
    detail::Zeros zeros;
    zeros.see(actual, expected, tolerance);
    pass({nullptr, what.c_str(), 1, detail::error_of(actual, expected), 0}, zeros, tolerance);
  }

  // For any other property. `otherwise` says what is wrong when it does not hold.
  void that(bool holds, const std::string& otherwise) {
    report(holds ? HARNESS_REPORT_PASSED : HARNESS_REPORT_WRONG, holds ? "" : otherwise.c_str());
  }

  // A reference computed on the case's device: compute(T* values, cudaStream_t stream).
  template <class T, class Compute>
  Buffer<T> reference(std::size_t count, Compute&& compute) {
    const Buffer<T> values = detail::allocate<T>(
        host_, detail::spec_of<T>("reference", HARNESS_ROLE_SCRATCH, count, Memory::device));
    compute(values.data(), static_cast<cudaStream_t>(host_->stream));
    if (host_->on_gpu != 0) {
      require(cudaGetLastError(), "the reference's launch");
      require(cudaDeviceSynchronize(), "the reference");
    }
    return values;
  }

  // A figure for the result file. Diffs report when it changes.
  template <class Number>
  void metric(const std::string& name, Number value) {
    if constexpr (std::is_integral_v<Number>) {
      host_->metric(host_->self, name.c_str(), HARNESS_PARAM_INT,
                    {static_cast<std::int64_t>(value), 0, nullptr});
    } else {
      host_->metric(host_->self, name.c_str(), HARNESS_PARAM_REAL,
                    {0, static_cast<double>(value), nullptr});
    }
  }

  // For adapters: the end of `near`, where the elements were compared elsewhere and all matched.
  void pass(const harness_comparison& made, const detail::Zeros& zeros, Tolerance tolerance) {
    const std::string what = detail::printed("%s%s", made.what, describe(tolerance).c_str());
    if (zeros.nonzero > 0 && zeros.found == zeros.nonzero) {
      return report(
          HARNESS_REPORT_WRONG,
          detail::printed(
              "only the tolerance lets zeros pass for a reference that is not zero, in %s",
              what.c_str()));
    }
    pass(made);
    if (zeros.nonzero > 0 && zeros.tolerated == zeros.nonzero) {
      report(HARNESS_REPORT_LOOSE,
             detail::printed("zeros would pass the check of %s", what.c_str()));
    } else if (2 * zeros.lost > zeros.nonzero) {
      report(HARNESS_REPORT_LOOSE,
             detail::printed("%zu zeros pass for values that are not zero, in %s", zeros.lost,
                             what.c_str()));
    }
  }

 private:
  void report(std::uint32_t kind, const char* text) { host_->report(host_->self, kind, text); }
  void report(std::uint32_t kind, const std::string& text) { report(kind, text.c_str()); }

  bool on_trial() const { return checks_ != nullptr && checks_->on_trial(host_->self) != 0; }

  static std::string describe(Tolerance tolerance) {
    return detail::printed(" (tolerance: abs %s, rel %s)", detail::Shown(tolerance.abs).text,
                           detail::Shown(tolerance.rel).text);
  }

  template <class T>
  static double rounded_to(double value) {
    if constexpr (detail::kIsReal<T>) return detail::plain(static_cast<T>(value));
    return std::round(value);
  }

  template <class T>
  static harness_comparison comparison_of(const Buffer<T>& actual) {
    return {actual.handle(), actual.name(), actual.size(), 0, 0};
  }

  void pass(const harness_comparison& made) {
    if (checks_ == nullptr) return report(HARNESS_REPORT_PASSED, made.what);
    checks_->passed(host_->self, &made);
  }

  template <class T, class Expected>
  void exactly(const Buffer<T>& actual, Expected& expected, bool nans_match) {
    if constexpr (std::is_same_v<std::remove_cv_t<Expected>, Buffer<T>>) {
      if (actual.is_whole() && expected.is_whole()) {
        if (host_->same(host_->self, actual.handle(), expected.handle()) != 0) {
          return pass(comparison_of(actual));
        }
        if (on_trial() && !nans_match) return report(HARNESS_REPORT_WRONG, actual.name());
      }
    }
    const auto matches = [&](const T* values, std::size_t i, const auto& want) {
      if (nans_match && detail::is_nan(values[i]) && detail::is_nan(want)) {
        return !detail::holds_poison(values, i);
      }
      return detail::fits<T>(want) &&
             static_cast<bool>(detail::plain(values[i]) == detail::plain(static_cast<T>(want)));
    };
    if (compare(actual, expected, "", matches)) pass(comparison_of(actual));
  }

  template <class Expected>
  static decltype(auto) by_index(Expected& expected, const char* name, std::size_t count) {
    if constexpr (std::is_invocable_v<Expected&, std::size_t>) {
      return (expected);
    } else {
      if (std::size(expected) != count) {
        throw Error(detail::printed("%s has %zu elements, but its reference has %zu", name, count,
                                    static_cast<std::size_t>(std::size(expected))));
      }
      if constexpr (requires { expected.host(); }) {
        return [values = expected.host()](std::size_t i) { return values[i]; };
      } else {
        return [&expected](std::size_t i) { return expected[i]; };
      }
    }
  }

  // Reports the mismatches, if any, and returns whether there were none.
  template <class T, class Expected, class Matches>
  bool compare(const Buffer<T>& actual, Expected& expected, const char* note, Matches matches) {
    auto&& expected_at = by_index(expected, actual.name(), actual.size());
    const T* values = actual.host();
    const bool first_will_do = on_trial();
    detail::Mismatches mismatches;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const auto want = expected_at(i);
      if (matches(values, i, want)) continue;
      mismatches.add(actual.name(), values, i, want);
      if (first_will_do) break;
    }
    if (mismatches.any()) report(mismatches.kind(), mismatches.text(actual.size(), note));
    return !mismatches.any();
  }

  const harness_host* host_;
  const harness_ext_checks* checks_;
};

}  // namespace harness
