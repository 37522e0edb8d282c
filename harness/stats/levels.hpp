// Times that fall on two levels, so that their mean is a time that none of them took.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "result/case.hpp"

namespace harness {

// The values on the lower level and those on the upper, if they form two tight groups that each
// have two values or more and whose medians are over `least_gap` apart.
std::optional<std::array<std::vector<double>, 2>> two_levels_of(std::vector<double> values,
                                                                double least_gap);

// "two levels: 4 runs took 1.00 ms and 6 took 1.47 ms". Empty unless the runs fall on two.
std::string two_levels_text(const Timing& timing, Timer timer);

}  // namespace harness
