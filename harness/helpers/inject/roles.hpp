// Which functions of the runtime and the driver the tracer watches, and why.
#pragma once

#include <cstdint>
#include <string_view>

namespace harness::inject {

enum class Role : std::uint8_t {
  none,
  launch,
  launch_graph,
  find_kernel,  // the first half of `<<<>>>`
  copy,
  may_fail,
  get_error,
  name_error,
  begin_capture,
  end_capture,
  end_context,
  hide_work,
  start_profiler,
  stop_profiler,
  load_module,   // its first argument receives the module
  get_function,  // of a module
  load_code      // any other call that may compile PTX
};

// By name, since each toolkit numbers more variants of a function.
Role role_of(std::string_view function);

}  // namespace harness::inject
