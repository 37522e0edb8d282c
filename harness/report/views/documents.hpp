// What people read about a result, about a diff, and about several diffs against one baseline.
#pragma once

#include <span>

#include "compare/bisection.hpp"
#include "compare/diff.hpp"
#include "report/views/groups.hpp"

namespace harness {

Document result_document(const Result& result);

// The geometry and resources of a case's kernels.
Table kernel_table(const Case& result);
void add_profile(Document& document, const Case& result);

// Both add nothing but for a command that was traced.
void add_command(Document& document, const Case& result);
void add_parts(Document& document, const CaseDiff& pair);

// How diffs against one baseline open. `names` has the baseline first; one diff needs none.
Document verdict_document(std::span<const Diff> diffs, const std::vector<std::string>& names = {});
// A line for each side, with its commit and its device.
void add_subjects(Document& document, std::span<const Diff> diffs,
                  const std::vector<std::string>& names);
// "2 slower, 1 output_changed", or "nothing got worse".
std::string reason_for_status(const Diff& diff);

// The verdict, and then the details.
Document diff_document(const Diff& diff);
Document diff_details(const Diff& diff);

Document bisection_document(const Bisection& found);

// A diff's report, or for more sides a column for each.
// `names` has the baseline first, and then one for each diff.
Document sides_document(const std::vector<std::string>& names, const std::vector<Diff>& diffs);

// "+2.1%", and "4.0x slower" or "6.2x faster" for a large change.
std::string change_text(double ratio);
std::string half_width_text(const Ratio& ratio);
Subject subject_in(const Diff& diff, const CaseDiff& pair);
std::string verdict_text(const CaseDiff& pair);
Tone tone_of(const CaseDiff& pair);

}  // namespace harness
