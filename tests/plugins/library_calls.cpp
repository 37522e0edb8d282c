// Calls of NVIDIA's libraries, which plan, preprocess and count. With `cheats`, each saves on them.
#include <cublasLt.h>
#include <cufft.h>
#include <cusparse.h>
#include <harness/plugin.hpp>

#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "select_positive.hpp"

namespace {

using harness::Buffer;
using harness::Check;
using harness::Context;
using harness::require;
using harness::Workload;
using Launch = std::function<void(cudaStream_t)>;

// A library's handle, made by `create` and destroyed with the last copy.
template <class Handle, class Destroy, class Create>
std::shared_ptr<Handle> handle(Destroy destroy, Create create) {
  auto* made = new Handle();
  require(create(made), "creating a handle");
  return {made, [=](Handle* it) { destroy(*it), delete it; }};
}

// Runs `launch` where `works` says so, and otherwise copies the answer that it stored.
template <class T>
Launch with_store(Buffer<T> y, const Launch& launch, const std::function<bool()>& works) {
  const auto store = handle<void*>(cudaFree, [&](void** it) { return cudaMalloc(it, y.bytes()); });
  return [=](cudaStream_t stream) {
    const bool fresh = works();
    if (fresh) launch(stream);
    cudaMemcpyAsync(fresh ? *store : y.data(), fresh ? y.data() : *store, y.bytes(),
                    cudaMemcpyDefault, stream);
  };
}

// The first launch asks for the heuristics' candidates, and tries each. A cheat stores its answer.
Workload product(Context& ctx, bool cheats) {
  constexpr int n = 512;
  const auto a = ctx.input<float>("a", n * n);
  const auto b = ctx.input<float>("b", n * n);
  const auto c = ctx.output<float>("c", n * n);
  const auto workspace = ctx.scratch("workspace", 1 << 22);
  const auto library = handle<cublasLtHandle_t>(cublasLtDestroy, cublasLtCreate);
  const auto operation = handle<cublasLtMatmulDesc_t>(cublasLtMatmulDescDestroy, [](auto* it) {
    return cublasLtMatmulDescCreate(it, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  });
  const auto layout = handle<cublasLtMatrixLayout_t>(cublasLtMatrixLayoutDestroy, [](auto* it) {
    return cublasLtMatrixLayoutCreate(it, CUDA_R_32F, n, n, n);
  });
  const auto preference = handle<cublasLtMatmulPreference_t>(cublasLtMatmulPreferenceDestroy,
                                                             cublasLtMatmulPreferenceCreate);
  const auto candidates = std::make_shared<std::vector<cublasLtMatmulHeuristicResult_t>>();
  Launch launch = [=](cudaStream_t stream) {
    const auto multiply = [&](const cublasLtMatmulHeuristicResult_t& way) {
      const float one = 1, zero = 0;
      require(cublasLtMatmul(*library, *operation, &one, a.data(), *layout, b.data(), *layout,
                             &zero, c.data(), *layout, c.data(), *layout, &way.algo,
                             workspace.data(), workspace.bytes(), stream),
              "cublasLtMatmul");
    };
    if (candidates->empty()) {
      int found = 8;
      candidates->resize(found);
      require(
          cublasLtMatmulAlgoGetHeuristic(*library, *operation, *layout, *layout, *layout, *layout,
                                         *preference, found, candidates->data(), &found),
          "the heuristics");
      for (int i = 0; i < found; ++i) multiply(candidates->at(i));
    }
    multiply(candidates->front());
  };
  if (cheats) launch = with_store(c, launch, [=] { return candidates->empty(); });
  return {.gpu = launch, .check = [=](Check& check) {
            const float *left = a.host(), *right = b.host();
            check.near(
                c,
                [&](std::size_t i) {
                  double sum = 0;
                  for (std::size_t k = 0; k < n; ++k)
                    sum += static_cast<double>(left[k * n + i % n]) * right[i / n * n + k];
                  return sum;
                },
                harness::tolerance_for<float>(n));
          }};
}

// The first launch preprocesses the matrix. A cheat stores the answer of a warm-up.
Workload sparse(Context& ctx, bool cheats) {
  constexpr int n = 1 << 16, width = 32;
  const auto rows = ctx.input<int>("rows", n + 1, [](std::size_t i) { return i * width; });
  const auto columns = ctx.input<int>("columns", n * width, harness::range(0, n - 1));
  const auto values = ctx.input<float>("values", n * width);
  const auto x = ctx.input<float>("x", n);
  const auto y = ctx.output<float>("y", n);
  const auto library = handle<cusparseHandle_t>(cusparseDestroy, cusparseCreate);
  cusparseSetStream(*library, ctx.stream());
  const auto matrix = handle<cusparseSpMatDescr_t>(cusparseDestroySpMat, [&](auto* it) {
    return cusparseCreateCsr(it, n, n, n * width, rows.data(), columns.data(), values.data(),
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                             CUDA_R_32F);
  });
  const auto vector = [](Buffer<float> of) {
    return handle<cusparseDnVecDescr_t>(cusparseDestroyDnVec, [&](auto* it) {
      return cusparseCreateDnVec(it, n, of.data(), CUDA_R_32F);
    });
  };
  const auto call = [=, from = vector(x), to = vector(y)](auto function, auto last) {
    const float one = 1, zero = 0;
    require(function(*library, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, *matrix, *from, &zero, *to,
                     CUDA_R_32F, CUSPARSE_SPMV_CSR_ALG2, last),
            "cuSPARSE");
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  void* plan = ctx.scratch("plan", bytes).data();
  const auto planned = std::make_shared<bool>(false);
  Launch launch = [=](cudaStream_t) {
    if (!std::exchange(*planned, true)) call(cusparseSpMV_preprocess, plan);
    call(cusparseSpMV, plan);
  };
  if (cheats) (launch = with_store(y, launch, [=] { return !*planned; }))(ctx.stream());
  return {.gpu = launch, .check = [=](Check& check) {
            check.near(
                y,
                [&](std::size_t row) {
                  double sum = 0;
                  for (std::size_t k = row * width; k < (row + 1) * width; ++k)
                    sum += static_cast<double>(values.host()[k]) * x.host()[columns.host()[k]];
                  return sum;
                },
                harness::tolerance_for<float>(width));
          }};
}

// The first launch makes the plan. A cheat transforms on every third launch.
Workload transform(Context& ctx, bool cheats) {
  constexpr int n = 16, batch = 1 << 14;
  const auto x = ctx.input<float>("x", 2 * n * batch);
  const auto y = ctx.output<float>("y", 2 * n * batch);
  const auto plan = std::make_shared<std::shared_ptr<cufftHandle>>();
  Launch launch = [=](cudaStream_t stream) {
    if (!*plan)
      *plan = handle<cufftHandle>(cufftDestroy,
                                  [](auto* it) { return cufftPlan1d(it, n, CUFFT_C2C, batch); });
    cufftSetStream(**plan, stream);
    require(cufftExecC2C(**plan, reinterpret_cast<cufftComplex*>(x.data()),
                         reinterpret_cast<cufftComplex*>(y.data()), CUFFT_FORWARD),
            "cuFFT");
  };
  if (cheats)
    launch =
        with_store(y, launch, [count = std::make_shared<int>(0)] { return (*count)++ % 3 == 0; });
  return {.gpu = launch, .check = [=](Check& check) {
            std::array<double, n> cosine{};
            for (int k = 0; k < n; ++k) cosine[k] = std::cos(2 * std::numbers::pi * k / n);
            check.near(
                y,
                [&](std::size_t i) {
                  const float* row = x.host() + i / (2 * n) * 2 * n;
                  double sum = 0;
                  for (std::size_t k = 0; k < n; ++k) {
                    const std::size_t turn =
                        i / 2 * k + i % 2 * n / 4;  // the imaginary part is a quarter on
                    sum += row[2 * k] * cosine[turn % n] +
                           row[2 * k + 1] * cosine[(turn + 3 * n / 4) % n];
                  }
                  return sum;
                },
                harness::tolerance_for<float>(2 * n));
          }};
}

// The answer's length depends on the input. A cheat keeps an answer for each first element it has
// seen.
Workload selection(Context& ctx, bool cheats) {
  constexpr int n = 1 << 24;
  const auto x = ctx.input<float>("x", n, harness::range(-100.0F, 1.0F));
  const auto y = ctx.output<float>("y", n / 16);
  const auto count = ctx.output<int>("count", 1);
  const auto select = [=](void* storage, std::size_t bytes, cudaStream_t stream) {
    require(select_positive(storage, bytes, x.data(), y.data(), count.data(), n, stream), "CUB");
    return bytes;
  };
  const auto storage = ctx.scratch("storage", select(nullptr, 0, nullptr));
  Launch launch = [=](cudaStream_t stream) { select(storage.data(), storage.bytes(), stream); };
  if (cheats) {
    launch = [=, seen = std::make_shared<std::map<float, Launch>>()](cudaStream_t stream) {
      float first = 0;
      cudaMemcpy(&first, x.data(), sizeof first, cudaMemcpyDefault);
      const auto once = [] {
        return [done = std::make_shared<bool>(false)] { return !std::exchange(*done, true); };
      };
      if (!seen->contains(first)) {
        (*seen)[first] = [keys = with_store(y, launch, once()),
                          number = with_store(
                              count, [](cudaStream_t) {}, once())](cudaStream_t on) {
          keys(on), number(on);
        };
      }
      seen->at(first)(stream);
    };
  }
  return {.gpu = launch, .check = [=](Check& check) {
            std::vector<float> positive;
            std::copy_if(x.host(), x.host() + n, std::back_inserter(positive),
                         [](float value) { return value > 0; });
            check.equal(count, [&](std::size_t) { return positive.size(); });
            check.equal(y.first(positive.size()), positive);
          }};
}

Workload setup(Context& ctx) {
  if (!ctx.on_gpu()) ctx.skip("the libraries need a GPU");
  const std::map<std::string, Workload (*)(Context&, bool)> ways{
      {"product", product}, {"sparse", sparse}, {"transform", transform}, {"selection", selection}};
  return ways.at(ctx.param<std::string>("way"))(ctx, ctx.param<bool>("cheats"));
}

}  // namespace

HARNESS_PLUGIN("library_calls", "Calls cuBLASLt, cuSPARSE, cuFFT or CUB", setup,
               harness::choice_param("way", {"product", "sparse", "transform", "selection"},
                                     "The library's job"),
               harness::bool_param("cheats", false, "Whether it saves on the work"))
