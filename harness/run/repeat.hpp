// The command line that repeats one failed case.
#pragma once

#include <string>

#include "config/expand.hpp"

namespace harness {

std::string repeat_command(const CaseSpec& spec, const Case& failed, const Device& device);

}  // namespace harness
