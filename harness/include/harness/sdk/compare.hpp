// When one value matches another, and what to say of those that do not.
#pragma once

#include <harness/sdk/buffer.hpp>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

namespace harness {

// A value passes when |actual - expected| <= abs + rel * |expected|.
struct Tolerance {
  double abs = 0;
  double rel = 0;
  double rel_if_rounded = 0;  // added where the reference has been rounded to the buffer's type too
};

namespace detail {

// Half, bfloat16 and fp8, which are compared and printed as floats.
template <class T>
inline constexpr bool kIsNarrow = element_of<T>() >= HARNESS_ELEMENT_FLOAT && sizeof(T) <= 2;

// The bits after the point in a real type's significand.
template <class T>
inline constexpr int kFractionBits = element_of<T>() == HARNESS_ELEMENT_FP8_E5M2   ? 2
                                     : element_of<T>() == HARNESS_ELEMENT_FP8_E4M3 ? 3
                                     : element_of<T>() == HARNESS_ELEMENT_BFLOAT16 ? 7
                                     : sizeof(T) == 2                              ? 10
                                     : sizeof(T) == 4                              ? 23
                                                                                   : 52;

constexpr double root_of(double value) {
  double root = value < 1 ? 1 : value;
  for (int step = 0; step < 64; ++step) root = (root + value / root) / 2;
  return root;
}

}  // namespace detail

// For a result that is a sum of `terms` values of about 1, kept in a float, or in a double for a
// double, and rounded once to T. One thread's sum errs in proportion to its terms. Beyond a few
// thousand, sums are split among threads, and the error grows with the root.
template <class T>
constexpr Tolerance tolerance_for(double terms = 1) {
  static_assert(detail::element_of<T>() >= HARNESS_ELEMENT_FLOAT,
                "only real types have a usual tolerance; give one, or use check.equal");
  const double sum_epsilon = std::is_same_v<T, double> ? 0x1p-52 : 0x1p-23;
  const double rounding = 0.5 / static_cast<double>(std::uint64_t{1} << detail::kFractionBits<T>);
  // Half of the step between fp8's subnormal values.
  const double underflow = detail::kFractionBits<T> == 3 ? 0x1p-10 : sizeof(T) == 1 ? 0x1p-17 : 0;
  const double growth = terms <= 4096 ? terms : 64 * detail::root_of(terms);
  return {.abs = 4 * sum_epsilon * growth + underflow,
          .rel = rounding + 8.5 * sum_epsilon,
          .rel_if_rounded = rounding};
}

namespace detail {

template <class T>
auto plain(const T& value) {
  if constexpr (kIsNarrow<T>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

// A value as text, in the fewest digits that identify it.
struct Shown {
  template <class T>
  explicit Shown(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      *std::to_chars(text, text + sizeof text - 1, +value).ptr = 0;
    } else {
      std::snprintf(text, sizeof text, "a %zu-byte value", sizeof(T));
    }
  }
  char text[64];
};

template <class T>
bool holds_poison(const T* values, std::size_t index) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(values);
  if (kIsNarrow<T> && sizeof(T) == 1) return bytes[index] == 0xFF;
  for (std::size_t i = index * sizeof(T); i < (index + 1) * sizeof(T); ++i) {
    if (bytes[i] != ((HARNESS_POISON >> (i % 2 * 8)) & 0xFF)) return false;
  }
  return true;
}

// Whether `actual` is what a 32-bit variable would have made of `expected`.
template <class T, class Expected>
bool differ_by_wrapping(const T& actual, const Expected& expected) {
  if constexpr (std::is_integral_v<T> && std::is_integral_v<Expected> && sizeof(T) == 8) {
    return actual != 0 && (actual == static_cast<T>(static_cast<std::uint32_t>(expected)) ||
                           actual == static_cast<T>(static_cast<std::int32_t>(expected)));
  }
  return false;
}

template <class T>
inline constexpr bool kIsReal =
    element_of<T>() >= HARNESS_ELEMENT_FLOAT || std::is_floating_point_v<T>;

template <class T>
inline constexpr bool kIsNumber = kIsReal<T> || std::is_integral_v<T>;

// A long double holds every 64-bit integer exactly.
template <class T>
long double exact(const T& value) {
  return static_cast<long double>(plain(value));
}

// Whether a T can stand for `expected`: a real after rounding, and an integer exactly. A negative
// number may name the bits of an unsigned one, as -1 does.
template <class T, class Expected>
bool fits(const Expected& expected) {
  constexpr bool kNamesBits = std::is_unsigned_v<T> && !std::is_same_v<T, bool> &&
                              std::is_integral_v<Expected> && std::is_signed_v<Expected> &&
                              sizeof(Expected) <= sizeof(T);
  if constexpr (!kIsNumber<T> || !kIsNumber<Expected> || std::is_same_v<T, Expected> ||
                kNamesBits) {
    return true;
  } else if constexpr (kIsReal<T> && sizeof(T) == 1) {  // fp8 cuts large values to its largest
    const double size = std::abs(static_cast<double>(plain(expected)));
    return !(size > 1.125 * std::abs(plain(static_cast<T>(size))) + 1);
  } else if constexpr (kIsReal<T>) {
    return !std::isinf(plain(static_cast<T>(expected))) || std::isinf(plain(expected));
  } else if constexpr (kIsReal<Expected>) {
    const long double value = exact(expected);
    return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max() &&
           value == std::floor(value);
  } else {
    return std::cmp_equal(+static_cast<T>(expected), +expected);
  }
}

template <class T>
bool is_nan(const T& value) {
  if constexpr (kIsReal<T>) return std::isnan(plain(value));
  return false;
}

// Infinite where one is a NaN, and 0 for values that are not numbers.
template <class T, class Expected>
double error_of(const T& actual, const Expected& expected) {
  if constexpr (kIsNumber<T> && kIsNumber<Expected>) {
    if (exact(actual) == exact(expected)) return 0;
    const auto error = static_cast<double>(std::abs(exact(actual) - exact(expected)));
    return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
  }
  return 0;
}

__host__ __device__ inline bool within(double actual, double expected, Tolerance tolerance) {
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= tolerance.abs + tolerance.rel * std::abs(expected);
}

// Counts how much of a reference an output of zeros would match, and how much this one lost.
struct Zeros {
  std::size_t nonzero = 0;    // finite expected values that are not 0 in the buffer's type
  std::size_t tolerated = 0;  // of those, where a 0 would pass
  std::size_t found = 0;      // where the output is 0
  std::size_t lost = 0;       // where it is, and the value is no speck beside the tolerance

  __host__ __device__ void see(double actual, double expected, Tolerance tolerance) {
    if (expected == 0 || !std::isfinite(expected)) return;
    ++nonzero;
    tolerated += within(0, expected, tolerance) ? 1 : 0;
    found += actual == 0 ? 1 : 0;
    lost += actual == 0 && std::abs(expected) > 1e-3 * tolerance.abs ? 1 : 0;
  }
};

// The elements that failed one comparison: how many, the first and the worst.
class Mismatches {
 public:
  template <class T, class Expected>
  void add(const char* name, const T* values, std::size_t index, const Expected& expected) {
    const bool poison = holds_poison(values, index);
    const double error = poison ? 0 : error_of(values[index], expected);
    unwritten_ += poison ? 1 : 0;
    if (count_++ > 0 && error <= worst_error_) return;
    worst_error_ = error;
    std::snprintf(count_ == 1 ? first_ : worst_, sizeof first_, "%.200s[%zu] %s%s, expected %s",
                  name, index, poison ? "was never written" : "is ",
                  poison ? "" : Shown(plain(values[index])).text, Shown(plain(expected)).text);
    if (count_ > 1 || poison) return;
    wrapped_ = differ_by_wrapping(values[index], expected);
    if (!fits<T>(expected)) {
      advice_ =
          ". The buffer's type cannot hold the expected value; if the workload is meant to "
          "wrap or cut it, static_cast the reference to that type";
    }
  }

  bool any() const { return count_ > 0; }

  std::uint32_t kind() const {
    return unwritten_ == count_ ? HARNESS_REPORT_NEVER_WRITTEN
           : wrapped_           ? HARNESS_REPORT_WRAPPED
                                : HARNESS_REPORT_WRONG;
  }

  __attribute__((cold)) std::string text(std::size_t size, const char* note) const {
    char unwritten[64] = "";
    if (unwritten_ > 0)
      std::snprintf(unwritten, sizeof unwritten, ", %zu of them never written", unwritten_);
    return printed("%s%s; %zu of %zu are wrong%s%s%s%s", first_, note, count_, size, unwritten,
                   worst_[0] == 0 ? "" : "; at worst ", worst_, advice_);
  }

 private:
  std::size_t count_ = 0;
  std::size_t unwritten_ = 0;
  bool wrapped_ = false;
  double worst_error_ = 0;
  char first_[400] = "";
  char worst_[400] = "";
  const char* advice_ = "";
};

}  // namespace detail

}  // namespace harness
