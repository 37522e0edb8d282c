// The names that enums go by in files and on the command line.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace harness {

// An enum takes part by declaring `names_of(Enum)` beside itself: its names, in order.
template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

// An open enum also declares `is_open(Enum)`. Files may then hold names from a later release, which
// get values above the known ones, so that they are kept and written back.
template <class Enum>
concept Open = Named<Enum> && is_open(Enum{});

std::size_t intern(std::string_view name);
std::string_view interned(std::size_t index);

template <Named Enum>
constexpr bool is_known(Enum value) {
  return static_cast<std::size_t>(value) < names_of(value).size();
}

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  if constexpr (Open<Enum>) {
    if (!is_known(value)) return interned(index - names_of(value).size());
  }
  return names_of(value)[index];
}

template <Open Enum>
Enum unknown_value(std::string_view name) {
  return static_cast<Enum>(names_of(Enum{}).size() + intern(name));
}

template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace harness
