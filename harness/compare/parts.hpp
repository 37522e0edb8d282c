// A program's verdict, and the kernels and copies that explain it. docs/programs.md has the rules.
#pragma once

#include "compare/diff.hpp"

namespace harness {

// For a pair whose total has been judged, if that is the sum of its kernels and copies. That
// verdict stands, unless the total hides a change: in a loop that runs for a fixed time, behind a
// noisy part, or on the host.
void judge_parts(CaseDiff& pair);

// Whether a large kernel stands a fair chance of a verdict within `most_runs`.
bool more_runs_may_decide_a_part(const CaseDiff& pair, int most_runs);

}  // namespace harness
