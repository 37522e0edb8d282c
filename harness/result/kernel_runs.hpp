// Joins the kernels of a command's runs, which need not all have launched the same ones.
#pragma once

#include "result/case.hpp"

namespace harness {

// A kernel took no time in the runs that lack it. Its row stays that of the first run that had it,
// whose code was read, but for the calls: a first run may be the one that tunes.
void append_kernel_runs(std::vector<Kernel>& kernels, std::size_t runs,
                        const std::vector<Kernel>& more, std::size_t more_runs);

}  // namespace harness
