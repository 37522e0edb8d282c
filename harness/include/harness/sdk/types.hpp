// A type as an axis: one templated set-up serves them all.
#pragma once

#include <harness/sdk/context.hpp>
#include <harness/sdk/param.hpp>
#include <harness/sdk/workload.hpp>

namespace harness {

// What configs and results call a type. Specialise it for one of your own.
template <class T>
inline constexpr const char* kTypeName = nullptr;

template <>
inline constexpr const char* kTypeName<float> = "float";
template <>
inline constexpr const char* kTypeName<double> = "double";
template <>
inline constexpr const char* kTypeName<__half> = "half";
template <>
inline constexpr const char* kTypeName<__nv_bfloat16> = "bfloat16";
template <>
inline constexpr const char* kTypeName<__nv_fp8_e4m3> = "fp8_e4m3";
template <>
inline constexpr const char* kTypeName<__nv_fp8_e5m2> = "fp8_e5m2";
template <>
inline constexpr const char* kTypeName<std::int8_t> = "int8";
template <>
inline constexpr const char* kTypeName<std::uint8_t> = "uint8";
template <>
inline constexpr const char* kTypeName<std::int16_t> = "int16";
template <>
inline constexpr const char* kTypeName<std::uint16_t> = "uint16";
template <>
inline constexpr const char* kTypeName<std::int32_t> = "int32";
template <>
inline constexpr const char* kTypeName<std::uint32_t> = "uint32";
template <>
inline constexpr const char* kTypeName<std::int64_t> = "int64";
template <>
inline constexpr const char* kTypeName<std::uint64_t> = "uint64";

// The choices of HARNESS_TYPED_PLUGIN. The first is the default.
template <class... Ts>
struct Types {
  static_assert(((kTypeName<Ts> != nullptr) && ...), "specialise harness::kTypeName for this type");

  static Param param() {
    return choice_param("type", {kTypeName<Ts>...}, "The type of the elements");
  }

  template <template <class> class Setup>
  static Workload set_up(Context& ctx) {
    const auto type = ctx.param<std::string>("type");
    Workload (*chosen)(Context&) = nullptr;
    ((chosen = type == kTypeName<Ts> ? Setup<Ts>::run : chosen), ...);
    return chosen(ctx);  // the harness has validated the name
  }
};

}  // namespace harness
