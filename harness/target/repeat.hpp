// The command lines that repeat one failed case. They leave out what the file and the defaults
// give.
#pragma once

#include <string>

#include "config/expand.hpp"

namespace harness {

// By `harness exec`, `run` or `ab`.
std::string repeat_by_config(const CaseSpec& spec, const Case& failed, const Device& device);

// By `harness record`.
std::string repeat_by_record(const Settings& settings, const Case& failed, const Device& device);

}  // namespace harness
