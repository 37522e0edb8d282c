// Reports a crash or a hang with a backtrace before the worker ends.
#pragma once

#include "worker/plugin/symbols.hpp"

namespace harness::worker {

// An interpreter's frames in the current thread, from the innermost. A signal's handler calls it.
using Frames = std::span<const Symbol> (*)();

// The signal then ends the process as it would have, so that a sanitizer sees it too.
// `frames` may replace the machine's.
void report_crashes(Frames frames = nullptr);

}  // namespace harness::worker
