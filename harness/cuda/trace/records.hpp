// CUPTI's activity records -> a trace.
#pragma once

#include <cupti_activity.h>

#include <functional>
#include <optional>
#include <string_view>

#include "cuda/trace/trace.hpp"
#include "protocol/injection.hpp"

namespace harness {

// The name of a runtime or driver function, which lives as long as the process.
using ApiName = std::function<std::string_view(const CUpti_ActivityAPI&)>;

// Later versions of each record only append fields, so the oldest that is needed is read.
void decode_record(const CUpti_Activity& record, const ApiName& api_name, Trace& trace);

// Of device or managed memory. Nothing for any other record.
std::optional<MemoryChange> memory_change_in(const CUpti_Activity& record);

}  // namespace harness
