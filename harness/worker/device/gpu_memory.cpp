#include "worker/device/gpu_memory.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "protocol/messages.hpp"
#include "worker/device/arena.hpp"
#include "worker/device/managed.hpp"
#include "worker/device/require.hpp"

namespace harness::worker {
namespace {

// The arena is this fraction of the GPU's memory.
constexpr std::size_t kArenaShare = 64;
constexpr std::size_t kCopiesBytes = std::size_t{32} << 20;
constexpr std::size_t kLeastPinnedCopyBytes = std::size_t{64} << 10;

void* allocate_pinned(std::size_t bytes) {
  require_host_memory(bytes);
  void* data = nullptr;
  require(cudaMallocHost(&data, bytes), "allocating pinned memory");
  return data;
}

void* allocate_on_device(std::size_t bytes) {
  if (attribute(cudaDevAttrIntegrated) != 0) require_host_memory(bytes);
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  std::size_t free = 0;
  std::size_t total = 0;
  if (status == cudaErrorMemoryAllocation && cudaMemGetInfo(&free, &total) == cudaSuccess) {
    cudaGetLastError();  // the caller may do without
    throw Failure{Fault::no_memory, fmt::format("{} is needed, and the GPU has {} free of {}",
                                                bytes_text(static_cast<double>(bytes)),
                                                bytes_text(static_cast<double>(free)),
                                                bytes_text(static_cast<double>(total)))};
  }
  require(status, "allocating");
  return data;
}

class GpuMemory : public Memory {
 public:
  GpuMemory(cudaStream_t stream, bool helper_kernels) : stream_(stream), managed_(stream) {
    if (!helper_kernels) return;
    // A block of its own, so that small buffers begin in a fresh one, as in any other program.
    require(cudaMalloc(reinterpret_cast<void**>(&sums_), std::size_t{2} << 20), "starting");
    require(cudaMemsetAsync(sums_, 0, sizeof(Sums), stream_), "starting");
    // Loading a kernel can wait for the stream, so each is loaded before a gate is in the way.
    const Audited nothing{{sums_, 0}, 1, sums_};
    fill_on_gpu(sums_, 0, kPoison, stream_);
    audit_on_gpu({&nothing, 1}, 0, sums_->digests, 0, stream_);
  }
  ~GpuMemory() override {
    if (sums_ != nullptr) cudaFree(sums_);
  }

  void* allocate(std::size_t bytes, std::uint32_t kind) override {
    if (is_managed(kind)) return managed_.allocate(bytes, kind == HARNESS_MEMORY_PREFETCHED);
    if (kind == HARNESS_MEMORY_PINNED) return allocate_pinned(bytes);
    if (kind == kHostCopy) return allocate_host_copy(bytes);
    // The driver packs small blocks into a page, in which a launch's own then find room.
    if (!offset_ || bytes <= Arena::kPageBytes / 2) return allocate_on_device(bytes);
    if (void* data = arena_->take(bytes, *offset_)) return data;
    void* whole = allocate_on_device(*offset_ + bytes);
    return shifted_.emplace(static_cast<std::byte*>(whole) + *offset_, whole).first->first;
  }

  void release(void* data, std::uint32_t kind) noexcept override {
    if (is_managed(kind)) {
      managed_.release(data);
    } else if (kind == HARNESS_MEMORY_PINNED) {
      cudaFreeHost(data);
    } else if (kind == kHostCopy) {
      if (!copies_ || !copies_->give_back(data)) std::free(data);
    } else if (arena_ && arena_->give_back(data)) {
      cudaDeviceSynchronize();  // as cudaFree does
    } else {
      const auto shifted = shifted_.extract(data);
      cudaFree(shifted ? shifted.mapped() : data);
    }
  }

  void place(std::optional<std::size_t> offset) override {
    offset_ = offset;
    if (!offset || arena_) return;
    std::size_t free = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&free, &total), "starting");
    const std::size_t bytes = std::min(total / kArenaShare, free / 2);
    arena_.emplace(std::span(static_cast<std::byte*>(allocate_on_device(bytes)), bytes));
  }

  void set(void* data, int byte, std::size_t bytes) override {
    require(cudaMemsetAsync(data, byte, bytes, stream_), "filling a buffer");
  }

  void fill(void* data, std::size_t bytes, const Pattern& pattern) override {
    if (sums_ != nullptr) {
      fill_on_gpu(data, bytes, pattern, stream_);
      return require(cudaGetLastError(), "filling a buffer");
    }
    const HostBlock filled = allocate_on_host(bytes);
    fill_on_host(filled.get(), bytes, pattern);
    copy(data, filled.get(), bytes);
    wait();
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying a buffer");
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
    require(cudaStreamSynchronize(stream_), "reading a buffer");
  }

  std::uint64_t digest(const void* data, std::size_t bytes) override {
    if (sums_ == nullptr) return digest_on_host(staged(data, bytes).get(), bytes);
    digest_on_gpu(data, bytes, 1, &sums_->digest, stream_);
    return take(&sums_->digest, 1)[0];
  }

  Census census(const Units& units) override {
    if (sums_ == nullptr) {
      const HostBlock copy = staged(units.data, units.bytes);
      return census_on_host({copy.get(), units.bytes, units.unit_bytes, units.real, units.poison});
    }
    census_on_gpu(units, &sums_->census, stream_);
    return take(&sums_->census, 1)[0];
  }

  void audit(std::span<const Audited> results, std::uint64_t expected,
             std::size_t launch) override {
    audit_on_gpu(results, expected, sums_->digests, launch, stream_);
  }

  std::vector<std::uint64_t> take_digests(std::size_t count) override {
    return take(sums_->digests, count);
  }

  void wait() override { require(cudaDeviceSynchronize(), "waiting for the GPU"); }
  void move_to_host(void* data, std::size_t bytes) override { managed_.move_to_host(data, bytes); }
  void prefetch(void* data, std::size_t bytes) override { managed_.prefetch(data, bytes); }

 private:
  // What the helper kernels add to. It is all zeros between uses.
  struct Sums {
    std::uint64_t digest;
    Census census;
    std::uint64_t digests[kMostAudits];
  };

  // The GPU copies to pinned memory several times as fast, and its pages are there already.
  void* allocate_host_copy(std::size_t bytes) {
    if (!copies_ && sums_ != nullptr && bytes >= kLeastPinnedCopyBytes) {
      copies_.emplace(
          std::span(static_cast<std::byte*>(allocate_pinned(kCopiesBytes)), kCopiesBytes));
    }
    void* data = copies_ ? copies_->take(bytes) : nullptr;
    return data != nullptr ? data : allocate_on_host(bytes).release();
  }

  template <class T>
  std::vector<T> take(T* sums, std::size_t count) {
    require(cudaGetLastError(), "reading a buffer");
    std::vector<T> values(count);
    download(values.data(), sums, count * sizeof(T));
    set(sums, 0, count * sizeof(T));
    return values;
  }

  HostBlock staged(const void* data, std::size_t bytes) {
    HostBlock copy = allocate_on_host(bytes);
    download(copy.get(), data, bytes);
    return copy;
  }

  cudaStream_t stream_;
  ManagedMemory managed_;
  Sums* sums_ = nullptr;
  // Each arena is made at its first use, and lasts as long as the worker.
  std::optional<Arena> arena_;
  std::optional<Arena> copies_;
  std::optional<std::size_t> offset_;
  std::map<void*, void*> shifted_;  // to where its allocation begins
};

}  // namespace

std::unique_ptr<Memory> gpu_memory(cudaStream_t stream, bool helper_kernels) {
  return std::make_unique<GpuMemory>(stream, helper_kernels);
}

}  // namespace harness::worker
