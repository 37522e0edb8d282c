// Names the code at addresses of this process, by asking harness-symbols.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace harness::worker {

inline constexpr std::size_t kMaxAddresses = 64;

struct Symbol {
  std::string_view function;  // mangled
  std::string_view file;      // empty where there is no line information
  int line = 0;
};

// The frames at the first kMaxAddresses addresses, with inlined calls before their callers. Code
// with no name is left out. It does not use the heap, so a signal handler may call it. The result
// lasts until the next call.
std::span<const Symbol> symbols_at(std::span<const std::uintptr_t> addresses);

}  // namespace harness::worker
