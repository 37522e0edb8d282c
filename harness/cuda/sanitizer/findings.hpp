// A report's records -> one finding for each cause.
#pragma once

#include "config/config.hpp"
#include "cuda/sanitizer/report.hpp"
#include "protocol/messages.hpp"

namespace harness {

struct Findings {
  std::vector<Finding> findings;
  std::vector<Finding> handled_api_errors;
  std::int64_t suppressed = 0;
};

// When the case `failed`, its API errors were not handled and its leaks had no chance to be freed:
// both only echo the failure, and are left out.
Findings group_records(const std::vector<Record>& records, const std::vector<BufferRange>& buffers,
                       const std::vector<Suppression>& suppress, bool failed);

}  // namespace harness
