// Gives the tracer a last moment in a process that ends without running its exit handlers. The
// workers of Python's multiprocessing do: they call _exit, or get SIGTERM.
#pragma once

namespace harness::inject {

// `save` runs on a thread of its own before the process ends by `_exit`, by `_Exit`, or by a
// SIGTERM that the program neither handles nor ignores. The process then ends as it would have,
// after at most two seconds. Libraries that are loaded later still reach the real `_exit`. Call
// this once.
void before_abrupt_end(void (*save)());

}  // namespace harness::inject
