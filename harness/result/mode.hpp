// The ways in which a case can be observed. run/modes/modes.hpp says what runs each.
#pragma once

#include <algorithm>
#include <array>

#include "base/names.hpp"

namespace harness {

enum class Mode { timing, memcheck, racecheck, initcheck, synccheck, profile, code, counters };

struct ModeFacts {
  const char* name = "";
  bool sanitizer = false;  // it runs under compute-sanitizer or Valgrind, and ends clean or not
};

// In the enum's order.
inline constexpr std::array kModes{
    ModeFacts{"timing"},
    ModeFacts{"memcheck", true},
    ModeFacts{"racecheck", true},
    ModeFacts{"initcheck", true},
    ModeFacts{"synccheck", true},
    ModeFacts{"profile"},
    ModeFacts{"code"},
    ModeFacts{"counters"},
};

constexpr auto names_of(Mode) {
  std::array<const char*, kModes.size()> names{};
  std::ranges::transform(kModes, names.begin(), &ModeFacts::name);
  return names;
}
constexpr bool is_open(Mode) { return true; }

constexpr bool is_sanitizer(Mode mode) {
  return is_known(mode) && kModes[static_cast<std::size_t>(mode)].sanitizer;
}

}  // namespace harness
