// Where a child of the harness finds the socket to its parent.
#pragma once

namespace harness {

inline constexpr int kChannelFd = 3;

}  // namespace harness
