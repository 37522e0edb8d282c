// The table of a group's cases, a row for each. docs/output.md explains the columns.
#pragma once

#include "compare/baseline.hpp"
#include "report/views/groups.hpp"

namespace harness {

Table case_table(const Group& group, const Result& result, const Speedups& speedups);

// The status, or for a case that passed, "ok", "clean", "noisy" or "not verified".
Cell status_cell(const Case& each);

// "max_error=0": the metrics that every case of the group shares, which get no column.
std::string shared_metrics_text(const Group& group, const Result& result);

}  // namespace harness
