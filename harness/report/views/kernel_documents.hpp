// What people read about kernels' machine code and hardware counters.
#pragma once

#include "report/views/groups.hpp"

namespace harness {

// " 56%", of the peak for the case's arithmetic, to follow its FLOP/s. Empty where none is known.
std::string flop_share_text(double flops_per_s, const Case& result, const Device& device);

void add_code(Document& document, const Case& result);

// The kernels of all the group's cases in one table, and then the cause of each one's limit.
void add_counters(Document& document, const Group& group, const Result& result);

// The declared FLOPs over the counted kernels' time; 0 without either.
double counted_flops_per_s(const Case& result);

}  // namespace harness
