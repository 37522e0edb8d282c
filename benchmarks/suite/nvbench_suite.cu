// The suite and the sweeps against NVBench's API, with its cold measurement only.
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <nvbench/nvbench.cuh>

#include "launches.cuh"

namespace suite {
namespace {

struct Scramble {
  __device__ std::uint32_t operator()(std::uint64_t i) const {
    i = (i + 1) * 0xD6E8FEB86659FD93;
    return (i ^ i >> 32) * 0xD6E8FEB86659FD93 >> 32;
  }
};

template <class T>
T* raw(thrust::device_vector<T>& values) {
  return thrust::raw_pointer_cast(values.data());
}

template <class Launch>
void measure(nvbench::state& state, Launch launch) {
  state.exec(nvbench::exec_tag::no_batch, [&](nvbench::launch& it) { launch(it.get_stream()); });
}

void adding(nvbench::state& state, std::size_t n) {
  thrust::device_vector<float> x(n);
  thrust::device_vector<float> y(n, 2);
  thrust::tabulate(x.begin(), x.end(), Scramble{});
  measure(state, [&](cudaStream_t stream) { launch_add(raw(x), raw(y), n, stream); });
}

void sorting(nvbench::state& state, std::size_t n) {
  thrust::device_vector<std::uint32_t> keys(n);
  thrust::device_vector<std::uint32_t> sorted(n);
  thrust::tabulate(keys.begin(), keys.end(), Scramble{});
  thrust::device_vector<char> storage(launch_sort(nullptr, 0, raw(keys), raw(sorted), n, nullptr));
  measure(state, [&](cudaStream_t stream) {
    launch_sort(raw(storage), storage.size(), raw(keys), raw(sorted), n, stream);
  });
}

void run_case(nvbench::state& state) {
  const std::string name = state.get_string("case");
  if (name == "empty") return measure(state, launch_empty);
  if (name == "spin10us") return measure(state, launch_spin);
  if (name.starts_with("add")) return adding(state, name == "add1M" ? 1 << 20 : 1 << 26);
  if (name.starts_with("sort")) return sorting(state, name == "sort64K" ? 1 << 16 : 1 << 25);
  if (name == "mc1M") {
    thrust::device_vector<float> sums(kPaths);
    return measure(state, [&](cudaStream_t stream) { launch_normals(raw(sums), stream); });
  }
  thrust::device_vector<std::uint32_t> results(kLoopThreads);
  measure(state, [&](cudaStream_t stream) { launch_loops(raw(results), stream); });
}

template <class T, class Launch>
void mapping(nvbench::state& state, std::size_t n, Launch launch) {
  thrust::device_vector<T> x(n);
  thrust::device_vector<T> y(n);
  thrust::tabulate(x.begin(), x.end(), Scramble{});
  measure(state, [&](cudaStream_t stream) { launch(raw(x), raw(y), n, stream); });
}

void run_sweep(nvbench::state& state) {
  const std::string kernel = state.get_string("kernel");
  const auto n = static_cast<std::size_t>(state.get_int64("n"));
  const auto steps = static_cast<int>(state.get_int64("steps"));
  if (kernel == "sort") return sorting(state, n);
  if (kernel == "twice") return mapping<float>(state, n, launch_twice);
  mapping<std::uint32_t>(state, n, [&](auto* x, auto* y, std::size_t count, cudaStream_t stream) {
    launch_advance(x, y, count, steps, stream);
  });
}

NVBENCH_BENCH(run_sweep)
    .set_name("sweeps")
    .add_string_axis("kernel", {"twice"})
    .add_int64_axis("n", {1 << 20})
    .add_int64_axis("steps", {360});
NVBENCH_BENCH(run_case).set_name("suite").add_string_axis("case", {"empty", "spin10us", "add1M",
                                                                   "add64M", "sort64K", "sort32M",
                                                                   "mc1M", "loops300"});

}  // namespace
}  // namespace suite
