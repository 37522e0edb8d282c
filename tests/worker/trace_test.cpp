// Constructed CUPTI records, and what the worker concludes from traces.
#include "cuda/trace/trace.hpp"

#include <gmock/gmock.h>

#include "cuda/trace/records.hpp"

namespace harness::worker {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr const char* kMark = "_ZN7harness6worker4markEv";

template <class Record>
void add(Trace& trace, const Record& record) {
  decode_record(reinterpret_cast<const CUpti_Activity&>(record), nullptr, trace);
}

void add_kernel(Trace& trace, const char* name, std::uint64_t start, std::uint64_t end,
                std::uint32_t stream = 1) {
  CUpti_ActivityKernel9 kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = name;
  kernel.start = start;
  kernel.end = end;
  kernel.streamId = stream;
  kernel.registersPerThread = 40;
  kernel.staticSharedMemory = 100;
  kernel.dynamicSharedMemory = 28;
  add(trace, kernel);
}

TEST(Trace, ASampleRunsFromTheFirstStartToTheLastEndOnAnyStream) {
  Trace trace;
  add_kernel(trace, "_ZN7harness6worker5sweepEv", 1, 9);
  add_kernel(trace, kMark, 10, 11);
  add_kernel(trace, "_Z1av", 20, 90, 2);
  add_kernel(trace, "_Z1av", 30, 40);
  add_kernel(trace, kMark, 100, 101);
  EXPECT_THAT(samples_of(trace).spans, ElementsAre(70));
  EXPECT_FALSE(escapes_marks(trace));
  EXPECT_EQ(count_operations(trace), 2);
  ASSERT_EQ(kernels_of(trace).size(), 1);
  const Kernel kernel = kernels_of(trace)[0];
  EXPECT_THAT(std::tie(kernel.name, kernel.calls, kernel.total_ns, kernel.min_ns, kernel.max_ns,
                       kernel.registers, kernel.local_bytes, kernel.shared_bytes, kernel.occupancy),
              FieldsAre("a()", 2, 80, 10, 70, 40, 0, 128, 0));
  EXPECT_THAT(timeline_json(trace.spans),
              testing::AllOf(testing::HasSubstr(R"("dur":0.07)"),
                             testing::Not(testing::HasSubstr("harness"))));

  trace.spans[2].end_ns = 200;
  EXPECT_TRUE(escapes_marks(trace));
  add_kernel(trace, "_Z1av", 0, 0);
  EXPECT_FALSE(trace.complete);
}

TEST(Trace, SamplesOfEqualTicksAreEqual) {
  Trace trace;
  for (const std::uint64_t length : {863, 864, 865, 880, 897}) {
    const std::uint64_t start = 1000 * trace.spans.size() + 1;
    add_kernel(trace, kMark, start, start);
    add_kernel(trace, "_Z1av", start, start + length);
    add_kernel(trace, kMark, start + 999, start + 999);
  }
  harness::Run spans = samples_of(trace).spans;
  for (double& ns : spans) ns = on_tick(ns, 32);
  EXPECT_THAT(spans, ElementsAre(864, 864, 864, 880, 896));
}

TEST(Trace, OnlyWorkInTheMarksStreamAndInNoGraphKeepsToOneStream) {
  Trace trace;
  add_kernel(trace, kMark, 10, 11);
  add_kernel(trace, "_Z1av", 20, 30);
  add_kernel(trace, kMark, 100, 101);
  EXPECT_TRUE(keeps_to_one_stream(trace));

  Trace forked = trace;
  add_kernel(forked, "_Z1av", 40, 50, 2);
  EXPECT_FALSE(keeps_to_one_stream(forked));

  Trace lossy = trace;
  lossy.complete = false;
  EXPECT_FALSE(keeps_to_one_stream(lossy));

  CUpti_ActivityMemset4 node{};
  node.kind = CUPTI_ACTIVITY_KIND_MEMSET;
  node.start = node.end = 60;
  node.streamId = 1;
  add(trace, node);
  EXPECT_TRUE(keeps_to_one_stream(trace));
  node.graphNodeId = 7;
  add(trace, node);
  EXPECT_FALSE(keeps_to_one_stream(trace));
}

TEST(Trace, UnifiedMemoryValuesMeanWhatTheirKindSays) {
  Trace trace;
  CUpti_ActivityUnifiedMemoryCounter2 counter{};
  counter.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  counter.start = 100;
  for (const auto& [kind, value, end] :
       {std::tuple{CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 4096, 150},
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 4096, 150},
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 512, 130},
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT, 7, 120},
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT, 0x401000, 0}}) {
    counter.counterKind = kind;
    counter.value = value;
    counter.end = end;
    add(trace, counter);
  }
  EXPECT_THAT(activities_of(trace, Span::Kind::unified_memory),
              ElementsAre(FieldsAre("host to device", 2, 100, 8192, testing::IsEmpty()),
                          FieldsAre("device to host", 1, 30, 512, testing::IsEmpty()),
                          FieldsAre("GPU page fault groups", 7, 20, 0, testing::IsEmpty()),
                          FieldsAre("CPU page faults", 1, 0, 0, testing::IsEmpty())));
}

TEST(Trace, GrowthIsWhatWasAllocatedAndNotFreed) {
  Trace trace;
  CUpti_ActivityMemory3 change{};
  change.kind = CUPTI_ACTIVITY_KIND_MEMORY2;
  change.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  change.bytes = 1000;
  for (const auto type : {CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                          CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                          CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE}) {
    change.memoryOperationType = type;
    add(trace, change);
  }
  EXPECT_EQ(trace.grown_bytes, 1000);
}

}  // namespace
}  // namespace harness::worker
