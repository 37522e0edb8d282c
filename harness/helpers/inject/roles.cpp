#include "helpers/inject/roles.hpp"

#include <utility>

namespace harness::inject {
namespace {

// The first of these that a name contains decides.
constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"LaunchHostFunc", Role::none},
    {"BeginCapture", Role::begin_capture},
    {"EndCapture", Role::end_capture},
    {"GraphLaunch", Role::launch_graph},
    {"GraphConditional", Role::hide_work},
    {"Graph", Role::none},
    {"Launch", Role::launch},
    {"__cudaGetKernel", Role::find_kernel},
    {"Memcpy", Role::copy},
    {"Memset", Role::copy},
    {"Synchronize", Role::may_fail},
    {"Malloc", Role::may_fail},
    {"LastError", Role::get_error},
    {"GetError", Role::name_error},
    {"cudaDeviceReset", Role::end_context},
    {"cuCtxDestroy", Role::end_context},
    {"PrimaryCtxRelease", Role::end_context},
    {"PrimaryCtxReset", Role::end_context},
    {"ProfilerStart", Role::start_profiler},
    {"ProfilerStop", Role::stop_profiler},
    {"cuModuleLoad", Role::load_module},
    {"cuModuleGetFunctionCount", Role::none},
    {"cuModuleGetFunction", Role::get_function},
    {"cuLibraryLoad", Role::load_code},
    {"cuLibraryGet", Role::load_code},
    {"cuKernelGetFunction", Role::load_code},
    {"cuLink", Role::load_code},
    {"cudaFuncGetAttributes", Role::load_code},
    {"cudaFuncSetAttribute", Role::load_code},
    {"cudaOccupancy", Role::load_code},
};

}  // namespace

Role role_of(std::string_view function) {
  for (const auto& [part, role] : kRoles) {
    if (function.contains(part)) return role;
  }
  return Role::none;
}

}  // namespace harness::inject
