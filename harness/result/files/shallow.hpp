// JSON from outside, whose nesting could otherwise exhaust the stack.
#pragma once

#include "base/json.hpp"

namespace harness {

inline constexpr int kMaxDepth = 64;

// Leaves out what lies deeper. Text that is not JSON gives a discarded value.
inline Json parse_shallow(std::string_view text) {
  return Json::parse(
      text, [](int depth, Json::parse_event_t, Json&) { return depth <= kMaxDepth; }, false);
}

}  // namespace harness
