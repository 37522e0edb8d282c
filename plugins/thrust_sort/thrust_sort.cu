// Sorts keys. thrust::sort allocates, waits and frees in every call; the other forms do ever less
// of that.
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cuda/std/functional>

#include <map>
#include <memory>
#include <numeric>

#include "keys.hpp"

namespace {

using Sort = std::function<void(cudaStream_t)>;

// Keeps what Thrust gives back, for its next request of that size.
class CachingAllocator {
 public:
  using value_type = char;

  CachingAllocator() = default;
  CachingAllocator(const CachingAllocator&) = delete;
  ~CachingAllocator() {
    for (const auto& block : spare_) cudaFree(block.second);
  }

  char* allocate(std::ptrdiff_t bytes) {
    if (auto block = spare_.extract(bytes)) return block.mapped();
    char* block = nullptr;
    harness::require(cudaMalloc(&block, bytes), "cudaMalloc");
    return block;
  }
  void deallocate(char* block, std::size_t bytes) { spare_.emplace(bytes, block); }

 private:
  std::multimap<std::size_t, char*> spare_;
};

template <class Key>
Sort with_thrust(Key* keys, std::size_t n, bool cached) {
  if (!cached) {
    return [=](cudaStream_t stream) { thrust::sort(thrust::cuda::par.on(stream), keys, keys + n); };
  }
  return [=, cache = std::make_shared<CachingAllocator>()](cudaStream_t stream) {
    thrust::sort(thrust::cuda::par(*cache).on(stream), keys, keys + n);
  };
}

// `sort` takes CUB's storage and its size, and with no storage only sets the size.
template <class Call>
Sort with_storage(harness::Context& ctx, Call sort) {
  const auto checked = [=](void* storage, std::size_t bytes, cudaStream_t stream) {
    harness::require(sort(storage, bytes, stream), "CUB's sort");
    return bytes;
  };
  const auto storage = ctx.scratch("storage", checked(nullptr, 0, nullptr));
  return [=](cudaStream_t stream) { checked(storage.data(), storage.bytes(), stream); };
}

// The count's type chooses CUB's kernel. From CUDA 12.9 on, the one for 32-bit keys and an int
// needs so many registers that Hopper holds two of its blocks, where it held three.
template <class Key, class Count>
Sort by_radix(harness::Context& ctx, const Key* from, Key* to, Count n) {
  return with_storage(ctx, [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, from, to, n, 0, 8 * sizeof(Key), stream);
  });
}

// A radix sort makes eight passes over 64-bit keys, however few they are.
template <class Key>
Sort with_cub(harness::Context& ctx, const Key* from, Key* to, std::size_t n) {
  if constexpr (sizeof(Key) == 8) {
    if (n <= 1 << 20) {
      return with_storage(ctx, [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceMergeSort::SortKeysCopy(storage, bytes, from, to, static_cast<int>(n),
                                                  cuda::std::less<Key>(), stream);
      });
    }
  }
  return by_radix(ctx, from, to, static_cast<std::int64_t>(n));
}

// A sort of few keys is many short kernels, and a graph shortens the gaps between them.
Sort in_a_graph(harness::Context& ctx, const Sort& sort) {
  cudaGraph_t graph = nullptr;
  harness::require(cudaStreamBeginCapture(ctx.stream(), cudaStreamCaptureModeThreadLocal),
                   "cudaStreamBeginCapture");
  sort(ctx.stream());
  harness::require(cudaStreamEndCapture(ctx.stream(), &graph), "cudaStreamEndCapture");
  cudaGraphExec_t made = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&made, graph);
  cudaGraphDestroy(graph);
  harness::require(status, "cudaGraphInstantiate");
  return [runnable =
              std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)](cudaStream_t stream) {
    harness::require(cudaGraphLaunch(runnable.get(), stream), "cudaGraphLaunch");
  };
}

// The least that a Thrust call costs: it only writes keys that are already in order.
template <class Key>
harness::Workload sequence(harness::Context& ctx, std::size_t n) {
  if (ctx.param<bool>("copies")) ctx.skip("the sequence form has no copies");
  const auto keys = ctx.output<Key>("keys", n);
  return {
      .items = n,
      .gpu =
          [=](cudaStream_t stream) {
            thrust::sequence(thrust::cuda::par.on(stream), keys.data(), keys.data() + n);
          },
      .cpu = [=] { std::iota(keys.data(), keys.data() + n, Key{0}); },
      .check = [=](harness::Check& check) { check.equal(keys, [](std::size_t i) { return i; }); },
  };
}

template <class Key>
harness::Workload sort(harness::Context& ctx) {
  const auto variant = ctx.param<std::string>("variant");
  const auto n = ctx.param<std::size_t>("n");
  if (variant == "sequence") return sequence<Key>(ctx, n);
  const bool in_place = !variant.starts_with("cub");
  const bool copies = ctx.param<bool>("copies");
  const harness::Memory home = copies ? harness::Memory::pinned : harness::Memory::device;
  const auto keys = sorting::keys_in<Key>(ctx.param<std::string>("order"), n, [&](auto fill) {
    return in_place ? ctx.inout<Key>("keys", n, fill, home) : ctx.input<Key>("keys", n, fill, home);
  });
  const auto sorted = in_place ? keys : ctx.output<Key>("sorted", n, home);

  harness::Workload workload{
      .items = n,
      .cpu =
          [=] {
            if (!in_place) std::copy_n(keys.data(), n, sorted.data());
            std::sort(sorted.data(), sorted.data() + n);
          },
      .check = [=](harness::Check& check) { sorting::check_sorted(check, keys, sorted); },
  };
  if (!ctx.on_gpu()) return workload;

  Key* from = copies ? ctx.scratch<Key>("keys on the GPU", n).data() : keys.data();
  Key* to = in_place ? from
            : copies ? ctx.scratch<Key>("sorted on the GPU", n).data()
                     : sorted.data();
  Sort on_gpu = in_place               ? with_thrust(from, n, variant == "cached")
                : variant == "cub_int" ? by_radix(ctx, from, to, static_cast<int>(n))
                                       : with_cub(ctx, from, to, n);
  if (variant == "cub_graph") on_gpu = in_a_graph(ctx, on_gpu);
  workload.gpu = [=](cudaStream_t stream) {
    const auto copy = [&](Key* target, const Key* source) {
      if (copies) {
        harness::require(cudaMemcpyAsync(target, source, keys.bytes(), cudaMemcpyDefault, stream),
                         "cudaMemcpyAsync");
      }
    };
    copy(from, keys.data());
    on_gpu(stream);
    copy(sorted.data(), to);
  };
  return workload;
}

harness::Workload setup(harness::Context& ctx) {
  return ctx.param<std::string>("key") == "u32" ? sort<std::uint32_t>(ctx)
                                                : sort<std::uint64_t>(ctx);
}

}  // namespace

HARNESS_PLUGIN("thrust_sort", "Sorts keys with Thrust or CUB", setup,
               harness::choice_param(
                   "variant", {"thrust", "cached", "cub", "cub_graph", "cub_int", "sequence"},
                   "thrust::sort, the same with a caching allocator, CUB with "
                   "its storage allocated once, that in a graph, its radix sort with an int for "
                   "the count, or thrust::sequence alone"),
               harness::int_param("n", 1 << 20, "Keys").min(1).max(INT32_MAX),
               harness::choice_param("key", {"u32", "u64"}, "The keys' type"),
               harness::choice_param("order", {"random", "sorted", "reversed", "few"},
                                     "The input; few has 16 distinct values"),
               harness::bool_param("copies", false,
                                   "Time the copies from and to pinned host memory too"))
