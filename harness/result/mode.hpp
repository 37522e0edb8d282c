// The ways in which a case can be observed, and all that the rest of the program knows of each.
// run/modes/modes.hpp says what runs them.
#pragma once

#include <algorithm>
#include <array>

#include "base/names.hpp"

namespace harness {

enum class Mode { timing, memcheck, racecheck, initcheck, synccheck, profile, code, counters };

struct ModeTraits {
  const char* name = "";
  bool timed = false;         // it takes several runs of samples, under a load and among rivals
  bool sanitizer = false;     // it runs under compute-sanitizer or Valgrind, and ends clean or not
  bool for_commands = false;  // it needs nothing done between launches
  bool launches = true;       // otherwise devices, caches and variables do not matter to it
  bool poisons = true;        // poison would hide a read of unwritten memory
};

// In the enum's order.
inline constexpr std::array kModes{
    ModeTraits{.name = "timing", .timed = true, .for_commands = true},
    ModeTraits{.name = "memcheck", .sanitizer = true, .for_commands = true},
    ModeTraits{.name = "racecheck", .sanitizer = true, .for_commands = true},
    ModeTraits{.name = "initcheck", .sanitizer = true, .for_commands = true, .poisons = false},
    ModeTraits{.name = "synccheck", .sanitizer = true, .for_commands = true},
    ModeTraits{.name = "profile"},
    ModeTraits{.name = "code", .launches = false},
    ModeTraits{.name = "counters"},
};

constexpr auto names_of(Mode) {
  std::array<const char*, kModes.size()> names{};
  std::ranges::transform(kModes, names.begin(), &ModeTraits::name);
  return names;
}
constexpr bool is_open(Mode) { return true; }

// A later release's mode has the default traits.
constexpr ModeTraits traits_of(Mode mode) {
  return is_known(mode) ? kModes[static_cast<std::size_t>(mode)] : ModeTraits{};
}

}  // namespace harness
