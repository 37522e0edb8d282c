// A value as someone wrote it -> the value of a declared parameter.
#pragma once

#include <string>

#include "config/plugin_info.hpp"

namespace harness {

// Throws JobError, beginning with `where`, for an unknown name.
const ParamInfo& find_param(const PluginInfo& plugin, const std::string& name,
                            const std::string& where);

// Throws JobError, beginning with `where`, for a wrong type or a value out of bounds.
Value coerce(const Value& written, const ParamInfo& param, const std::string& where);

// A whole number written as 1024, 1e7 or "2^20".
std::optional<std::int64_t> whole_number(const Value& written);

// Whether it is one, and nothing is lost by storing it so. To a program or a compiler the texts
// "1.0" and "1e3" are reals, and "010" may be eight.
bool is_plainly_whole(const Value& written);

}  // namespace harness
