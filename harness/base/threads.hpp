// Spreads independent pieces of work over the cores.
#pragma once

#include <cstddef>
#include <functional>

namespace harness {

// Those that this process may run on.
int usable_cores();

// Calls `work` once for each index below `count`, on up to `threads` threads, and waits for them.
// Rethrows what `work` threw.
void for_each_index(std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& work);

}  // namespace harness
