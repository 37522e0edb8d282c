// Splits the times of two runs of a program into kernels and copies, and judges each alone.
#pragma once

#include "compare/diff.hpp"

namespace harness {

struct JudgedPart {
  PartDiff shown;
  // Of its time in a whole run, which `shown` lacks where it is judged for each call.
  Verdict verdict_in_all = Verdict::not_comparable;
  std::optional<Ratio> ratio_in_all{};
  const KernelPair* kernel = nullptr;  // into the pair

  double change_ns() const { return shown.new_ns - shown.old_ns; }
};

// The largest change first. Each side's times add up to its time in the pair's ratio.
std::vector<JudgedPart> parts_of(const CaseDiff& pair);

// Nothing where a side has no wall time.
std::optional<PartDiff> wall_time_of(const CaseDiff& pair);

}  // namespace harness
