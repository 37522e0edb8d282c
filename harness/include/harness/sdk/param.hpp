// Declares a plugin's parameters, which the harness validates before anything runs.
#pragma once

#include <harness/abi.h>
#include <harness/sdk/error.hpp>

#include <cstdint>
#include <initializer_list>
#include <limits>

namespace harness {

// The strings must outlive the plugin, as literals do.
class Param {
 public:
  Param(std::uint32_t type, const char* name, harness_value preset, const char* help,
        const char* const* choices = nullptr, bool is_file = false)
      : abi_{name, help, type, preset, kLowest, kHighest, choices}, is_file_(is_file) {}

  // Inclusive bounds: int_param("threads", 256, "...").min(1).max(1024)
  template <class T>
  Param min(T bound) && {
    abi_.min = number(bound);
    return *this;
  }
  template <class T>
  Param max(T bound) && {
    abi_.max = number(bound);
    return *this;
  }

  const harness_param& abi() const { return abi_; }
  bool is_file() const { return is_file_; }

 private:
  template <class T>
  harness_value number(T value) const {
    if (abi_.type == HARNESS_PARAM_REAL) return {0, static_cast<double>(value), nullptr};
    return {static_cast<std::int64_t>(value), 0, nullptr};
  }

  static constexpr harness_value kLowest{std::numeric_limits<std::int64_t>::min(),
                                         std::numeric_limits<double>::lowest(), nullptr};
  static constexpr harness_value kHighest{std::numeric_limits<std::int64_t>::max(),
                                          std::numeric_limits<double>::max(), nullptr};
  harness_param abi_;
  bool is_file_;
};

inline Param int_param(const char* name, std::int64_t preset, const char* help) {
  return {HARNESS_PARAM_INT, name, {preset, 0, nullptr}, help};
}

inline Param real_param(const char* name, double preset, const char* help) {
  return {HARNESS_PARAM_REAL, name, {0, preset, nullptr}, help};
}

inline Param bool_param(const char* name, bool preset, const char* help) {
  return {HARNESS_PARAM_BOOL, name, {preset ? 1 : 0, 0, nullptr}, help};
}

inline Param text_param(const char* name, const char* preset, const char* help) {
  return {HARNESS_PARAM_TEXT, name, {0, 0, preset}, help};
}

// A path, which a config gives relative to itself. Results record a hash of the file.
inline Param file_param(const char* name, const char* preset, const char* help) {
  return {HARNESS_PARAM_TEXT, name, {0, 0, preset}, help, nullptr, true};
}

// The first choice is the default.
template <class Choices = std::initializer_list<const char*>>
Param choice_param(const char* name, const Choices& choices, const char* help) {
  if (std::size(choices) == 0) throw Error(detail::printed("'%s' has no choices", name));
  auto* list = new const char*[std::size(choices) + 1]{};  // lives as long as the plugin's table
  std::size_t count = 0;
  for (const char* choice : choices) list[count++] = choice;
  return {HARNESS_PARAM_TEXT, name, {0, 0, list[0]}, help, list};
}

}  // namespace harness
