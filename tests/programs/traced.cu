// traced SCENE [NUMBER]: a program with no plugin, which does what could hide its work from a
// trace. It checks no errors unless the scene does. Each `spin` lasts 1 ms.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAS_NVTX
#endif

// Some toolkits lack their header.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__global__ void spin() {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < 1'000'000);
}

__global__ void empty() {}

__global__ void poke(int* place) { *place = 1; }  // POKE

__global__ void race(int* out) {
  __shared__ volatile int last;
  last = threadIdx.x;
  out[threadIdx.x] = last;
}

__global__ void read_unset(int* memory) { memory[1] = memory[0]; }

__global__ void split_barrier() {
  if (threadIdx.x <= 16) __syncwarp(0xFFFF);
}

template <int Id>
__global__ void stage(int steps, unsigned* out) {
  unsigned state = threadIdx.x + Id;
  for (int i = 0; i < steps; ++i) state = (state ^ (state >> 7)) * 2654435761U + Id;
  out[blockIdx.x * blockDim.x + threadIdx.x] = state;
}

// Stage 7 does `percent` more work.
template <int... Ids>
void stages(int percent, unsigned* out, std::integer_sequence<int, Ids...>) {
  const auto steps = [&](int id) {
    return (4000 + 500 * id) * (id == 7 ? 100 + percent : 100) / 100;
  };
  (stage<Ids><<<256, 256>>>(steps(Ids), out), ...);
}

void spins(int count, cudaStream_t stream = nullptr) {
  for (int i = 0; i < count; ++i) spin<<<1, 1, 0, stream>>>();
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void spins_in_a_graph(bool into_existing) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  if (into_existing) {
    cudaGraphCreate(&graph, 0);
    cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  } else {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  }
  spins(5, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph, 0);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(runnable, stream);
}

// As a profiler of the program's own does when it stops.
void stop_kernel_records() {
  constexpr int kConcurrentKernel = 10;
  void* cupti = dlopen(std::getenv("HARNESS_CUPTI"), RTLD_LAZY);
  reinterpret_cast<int (*)(int)>(dlsym(cupti, "cuptiActivityDisable"))(kConcurrentKernel);
}

int main(int argc, char** argv) {
  const std::string scene = argc > 1 ? argv[1] : "";
  const int number = argc > 2 ? std::atoi(argv[2]) : 0;
  int* memory = nullptr;
  cudaMalloc(&memory, 1 << 18);
  auto began = std::chrono::steady_clock::now();
  if (scene == "plain" || scene == "_exit" || scene == "signal" || scene == "no_wait") spins(10);
  if (scene == "no_wait") return 0;
  if (scene == "graph") spins_in_a_graph(number == 1);
  if (scene == "profiler") {
    spins(7);
    cudaProfilerStart();
    spins(3);
    cudaProfilerStop();
    spins(2);
  }
  if (scene == "memory") {
    for (const int mebibytes : {64, 32}) {
      void* block = nullptr;
      cudaMalloc(&block, mebibytes << 20);
      cudaMemset(block, 0, mebibytes << 20);
      cudaFree(block);
    }
  }
  if (scene == "threads") {
    std::thread([] { spins(5); }).join();
    std::thread([] { spins(5); }).join();
  }
  if (scene == "overlap") {
    spins(10, new_stream());
    spins(10, new_stream());
  }
  if (scene == "reset") {
    spins(5);
    cudaDeviceReset();
    spins(5);
    memory = nullptr;
  }
  if (scene == "handled" || scene == "gives_up" || scene == "silent") {
    spin<<<1, 2048>>>();
    if (scene != "silent" && cudaGetLastError() != cudaSuccess && scene == "gives_up") return 1;
    spins(10);
  }
  if (scene == "own_profiler") {
    spins(5);
    stop_kernel_records();
    spins(5);
  }
  if (scene == "racecheck") race<<<1, 64>>>(memory);
  if (scene == "initcheck") read_unset<<<1, 1>>>(memory);
  if (scene == "synccheck") split_barrier<<<1, 32>>>();
  if (scene == "illegal") poke<<<1, 1>>>(nullptr);
  if (scene == "overrun") poke<<<1, 1>>>(memory + (1 << 16));
  if (scene == "ranges") {
#ifdef HAS_NVTX
    nvtxRangePushA("outer");
    spins(3);
    nvtxRangePushA("inner");
    spins(6);
    nvtxRangePop();
    nvtxRangePop();
    spins(1);
#else
    return 77;
#endif
  }
  for (int i = 0; scene == "many" && i < number; ++i) empty<<<1 + i % 1000, 1>>>();
  for (int i = 0; scene == "stages" && i < 20; ++i) {
    stages(number, reinterpret_cast<unsigned*>(memory), std::make_integer_sequence<int, 24>());
    if (i > 0) continue;
    cudaDeviceSynchronize();  // the first round loads the kernels
    began = std::chrono::steady_clock::now();
  }
  cudaDeviceSynchronize();
  std::printf(
      "done in %.3f ms\n",
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
  std::fflush(stdout);
  if (scene == "_exit") _exit(0);
  if (scene == "signal") std::raise(number);
  cudaFree(memory);
}
