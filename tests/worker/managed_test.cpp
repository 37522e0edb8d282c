// The order of CUDA calls for managed memory, against a fake runtime that the linker puts in place.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "worker/device/gpu_memory.hpp"
#include "worker/plugin/buffer.hpp"

namespace {

struct {
  std::vector<std::string> calls;
  std::size_t free_bytes;
  bool concurrent;
  bool integrated = false;
} fake;

cudaError_t note(std::string call) {
  fake.calls.push_back(std::move(call));
  return cudaSuccess;
}

}  // namespace

extern "C" {
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = which == cudaDevAttrConcurrentManagedAccess && !fake.concurrent ? 0 : 1;
  if (which == cudaDevAttrIntegrated && !fake.integrated) *value = 0;
  return cudaSuccess;
}
cudaError_t __wrap_cudaMemGetInfo(std::size_t* free, std::size_t*) {
  *free = fake.free_bytes;
  return cudaSuccess;
}
cudaError_t __wrap_cudaMalloc(void** data, std::size_t bytes) {
  *data = std::malloc(bytes);
  return cudaSuccess;
}
cudaError_t __wrap_cudaMallocManaged(void** data, std::size_t bytes, unsigned) {
  *data = std::malloc(bytes);
  return note("managed");
}
cudaError_t __wrap_cudaFree(void* data) {
  std::free(data);
  return cudaSuccess;
}
cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  std::memcpy(to, from, bytes);
  return note("copy");
}
cudaError_t __wrap_cudaDeviceSynchronize() { return note("wait"); }
#if CUDART_VERSION >= 13000
cudaError_t __wrap_cudaMemPrefetchAsync(const void*, std::size_t bytes, cudaMemLocation place,
                                        unsigned flags, cudaStream_t) {
  const bool host = place.type == cudaMemLocationTypeHost;
  EXPECT_EQ(flags, 0);
#else
cudaError_t __wrap_cudaMemPrefetchAsync(const void*, std::size_t bytes, int device, cudaStream_t) {
  const bool host = device == cudaCpuDeviceId;
#endif
  return note(fmt::format("{} to {}", bytes, host ? "host" : "GPU"));
}
}

namespace harness::worker {
namespace {

using testing::ElementsAre;

class FakeManaged : public testing::Test {
 protected:
  FakeManaged() { fake = {{}, 1000, true}; }

  Buffer make(std::uint32_t kind) const {
    harness_buffer_spec spec{};
    spec.name = "y";
    spec.role = HARNESS_ROLE_INOUT;
    spec.memory = kind;
    spec.element_bytes = 4;
    spec.count = 100;
    return {*memory_, spec, {.guarded = false}, 0, 0};
  }

  std::vector<std::string> calls_of_one_sample(std::uint32_t kind) const {
    Buffer buffer = make(kind);
    fake.calls.clear();
    buffer.prepare(Prior::untouched);
    note("| timed |");
    buffer.begin_launch();
    return fake.calls;
  }

  std::unique_ptr<Memory> memory_ = gpu_memory(nullptr, false);
};

TEST_F(FakeManaged, EachSampleIsRestoredAndStartsOnTheHost) {
  EXPECT_THAT(calls_of_one_sample(HARNESS_MEMORY_MANAGED),
              ElementsAre("copy", "400 to host", "wait", "| timed |"));
  EXPECT_THAT(calls_of_one_sample(HARNESS_MEMORY_PREFETCHED),
              ElementsAre("copy", "400 to host", "wait", "| timed |", "400 to GPU"));
}

TEST_F(FakeManaged, AGpuThatCannotPrefetchIsNeverAskedTo) {
  fake.concurrent = false;
  EXPECT_THROW(make(HARNESS_MEMORY_PREFETCHED), Skip);
  EXPECT_TRUE(fake.calls.empty());
  EXPECT_THAT(calls_of_one_sample(HARNESS_MEMORY_MANAGED),
              ElementsAre("copy", "wait", "| timed |"));
}

TEST_F(FakeManaged, MoreThanIsFreeIsRefusedBeforeAllocating) {
  const Buffer first = make(HARNESS_MEMORY_MANAGED);
  const Buffer second = make(HARNESS_MEMORY_MANAGED);
  fake.calls.clear();
  EXPECT_THROW(make(HARNESS_MEMORY_MANAGED), Failure);
  EXPECT_TRUE(fake.calls.empty());
}

TEST_F(FakeManaged, AnIntegratedGpuIsBoundByTheHostsAvailableMemory) {
  fake.integrated = true;
  fake.free_bytes = 0;
  EXPECT_NO_THROW(make(HARNESS_MEMORY_MANAGED));
  for (const std::uint32_t kind : {HARNESS_MEMORY_MANAGED, HARNESS_MEMORY_DEVICE}) {
    EXPECT_THROW(memory_->allocate(std::size_t{1} << 50, kind), Failure);
  }
}

}  // namespace
}  // namespace harness::worker
