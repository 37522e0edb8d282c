#include "cuda/trace/records.hpp"

#include <algorithm>

namespace harness {
namespace {

using Kind = Span::Kind;

constexpr std::size_t kMaxSpans = 1'000'000;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

template <class Record>
Span span_of(const Record& record, Kind kind, std::string_view name) {
  const std::uint64_t start = record.start;
  const std::uint64_t end = record.end;
  return {.kind = kind, .name = name, .start_ns = start, .end_ns = std::max(start, end)};
}

Span kernel_span(const CUpti_ActivityKernel9& kernel) {
  Span span = span_of(kernel, Kind::kernel, kernel.name == nullptr ? "" : kernel.name);
  span.lane = kernel.streamId;
  span.correlation = kernel.correlationId;
  span.in_graph = kernel.graphNodeId != 0;
  span.grid = {kernel.gridX, kernel.gridY, kernel.gridZ};
  span.block = {kernel.blockX, kernel.blockY, kernel.blockZ};
  span.registers = kernel.registersPerThread;
  span.shared_bytes = std::int64_t{kernel.staticSharedMemory} + kernel.dynamicSharedMemory;
  return span;
}

template <class Record>
Span copy_span(const Record& copy, std::string_view name) {
  Span span = span_of(copy, Kind::copy, name);
  span.lane = copy.streamId;
  span.correlation = copy.correlationId;
  span.in_graph = copy.graphNodeId != 0;
  span.bytes = static_cast<std::int64_t>(copy.bytes);
  return span;
}

std::string_view direction(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return "host to host";
    default:
      return "device to device";
  }
}

// `value` is bytes for transfers, fault groups for GPU faults, and an address for CPU faults.
std::optional<Span> unified_span(const CUpti_ActivityUnifiedMemoryCounter2& counter) {
  Span span = span_of(counter, Kind::unified_memory, {});
  const auto value = static_cast<std::int64_t>(counter.value);
  switch (counter.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      span.name = "host to device";
      span.bytes = value;
      return span;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      span.name = "device to host";
      span.bytes = value;
      return span;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      span.name = "GPU page fault groups";
      span.count = value;
      return span;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
      span.name = "CPU page faults";
      span.end_ns = span.start_ns;  // these have no end
      return span;
    default:
      return std::nullopt;
  }
}

std::int64_t growth(const CUpti_ActivityMemory3& change) {
  if (change.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
      change.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) {
    return 0;
  }
  const auto bytes = static_cast<std::int64_t>(change.bytes);
  return change.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE ? -bytes
                                                                                    : bytes;
}

std::optional<Span> span_from(const CUpti_Activity& record, const ApiName& api_name) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kernel_span(as<CUpti_ActivityKernel9>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy5>(record);
      return copy_span(copy, direction(copy.copyKind));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return copy_span(as<CUpti_ActivityMemcpyPtoP4>(record), "peer to peer");
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return copy_span(as<CUpti_ActivityMemset4>(record), "memset");
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: {
      const auto& call = as<CUpti_ActivityAPI>(record);
      Span span = span_of(call, Kind::api, api_name(call));
      span.lane = call.threadId;
      return span;
    }
    case CUPTI_ACTIVITY_KIND_JIT:
      return span_of(as<CUpti_ActivityJit>(record), Kind::jit, "JIT");
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return unified_span(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<MemoryChange> memory_change_in(const CUpti_Activity& record) {
  if (record.kind != CUPTI_ACTIVITY_KIND_MEMORY2) return std::nullopt;
  const auto& change = as<CUpti_ActivityMemory3>(record);
  const std::int64_t bytes = growth(change);
  if (bytes == 0 || change.address == 0) return std::nullopt;
  return MemoryChange{change.timestamp, change.address, std::max<std::int64_t>(bytes, 0)};
}

void decode_record(const CUpti_Activity& record, const ApiName& api_name, Trace& trace) {
  if (record.kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
    trace.grown_bytes += growth(as<CUpti_ActivityMemory3>(record));
    trace.peak_bytes = std::max(trace.peak_bytes, trace.grown_bytes);
  }
  const std::optional<Span> span = span_from(record, api_name);
  if (!span) return;
  // A record with no time is one that CUPTI had no room to time.
  if (span->start_ns == 0 || trace.spans.size() == kMaxSpans) {
    trace.complete = false;
  } else {
    trace.spans.push_back(*span);
  }
}

}  // namespace harness
