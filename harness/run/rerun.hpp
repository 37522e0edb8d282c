// A case that fails after others have run in its worker may not be the one at fault.
#pragma once

#include <span>

#include "run/device_job.hpp"

namespace harness {

// Runs the given cases and then the failed one in a fresh worker, and returns any failure.
using Rerun = std::function<std::optional<Failure>(std::span<CaseRecord* const>)>;

// Fails `record`, and says whether the `earlier` cases of its worker were the cause. To find out,
// the case is run alone, and where it then passes, after them once more.
void fail_after_others(const DeviceJob& job, CaseRecord& record, const Failure& failure,
                       std::span<CaseRecord* const> earlier, const Rerun& rerun);

// The note on a case that failed after others, and that alone passed or failed as `alone` says.
Diagnosis order_dependent(const std::optional<Diagnosis>& alone = {});

}  // namespace harness
