// The exit status that a result earns on its own.
#pragma once

#include "result/result.hpp"

namespace harness::cli {

// 1 if a case failed. Throws JobError if every case of a whole job was skipped.
int status_of(const Result& result);

}  // namespace harness::cli
