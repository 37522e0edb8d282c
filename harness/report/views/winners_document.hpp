// The winners of a sweep: a row for each combination of the parameters that were not chosen over.
#pragma once

#include "report/render/document.hpp"
#include "result/result.hpp"

namespace harness {

// Empty for a result that has no `best`.
Document winners_document(const Result& result);

// Puts that ahead of a report's first heading.
Document with_winners(Document report, const Result& result);

}  // namespace harness
