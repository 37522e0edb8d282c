#include "worker/device/range_profiler.hpp"

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "cuda/trace/loaded.hpp"
#include "diagnose/codes.hpp"
#include "worker/device/tracer.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#define HAS_RANGE_PROFILER
#endif

namespace harness::worker {

Diagnosis explain_refusal(const std::string& function, int status, const std::string& status_name) {
  const std::string words = fmt::format("{} gave {}", function, status_name);
  switch (status) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return diagnose("counters_denied", "this user may not read the GPU's counters: " + words);
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return diagnose("counters_busy", "another profiler holds the GPU's counters: " + words);
    case CUPTI_ERROR_UNKNOWN:  // which is what some versions give under DCGM
      return diagnose("counters_busy", "the GPU's counters seem to be in use: " + words);
    default:
      return diagnose("counters_unavailable", words,
                      "Counters need Turing or a later GPU that this CUPTI knows, and some "
                      "virtual and confidential GPUs have none.");
  }
}

namespace {

[[noreturn]] void refuse_as_old(const std::string& message) {
  throw NoCounters{diagnose("counters_unavailable", message,
                            "Build the harness with CUDA 12.6 Update 2 or later; plugins may keep "
                            "their toolkit.")};
}

}  // namespace

#ifdef HAS_RANGE_PROFILER

// Each function takes one struct, in which what is not named is zero. It is returned as filled.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define PROFILER(function, Params, ...) \
  call<decltype(function)>(#function, Params{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__})

namespace {

template <class Function>
Function* function_named(const char* name) {
  static void* const library = dlopen(tracer::library_path().c_str(), RTLD_LAZY);
  void* found = dlsym(library, name);
  if (found == nullptr) refuse_as_old(fmt::format("this CUPTI is too old to have {}", name));
  return reinterpret_cast<Function*>(found);
}

template <class Function, class Params>
Params call(const char* name, Params params) {
  const CUptiResult status = function_named<Function>(name)(&params);
  if (status == CUPTI_SUCCESS) return params;
  const char* status_name = "an unknown error";
  function_named<decltype(cuptiGetResultString)>("cuptiGetResultString")(status, &status_name);
  throw NoCounters{explain_refusal(name, status, status_name)};
}

CUpti_Profiler_Host_Object* host_of(const MetricSchedule& schedule) {
  return static_cast<CUpti_Profiler_Host_Object*>(schedule.host.get());
}

}  // namespace

MetricSchedule::MetricSchedule(const char* chip) {
  host.reset(PROFILER(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                      .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip)
                 .pHostObject,
             [](CUpti_Profiler_Host_Object* object) {
               PROFILER(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params,
                        .pHostObject = object);
             });
  std::vector<const char*> names = metric_names();
  PROFILER(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
           .pHostObject = host_of(*this), .ppMetricNames = names.data(),
           .numMetrics = names.size());
  image.resize(PROFILER(cuptiProfilerHostGetConfigImageSize,
                        CUpti_Profiler_Host_GetConfigImageSize_Params,
                        .pHostObject = host_of(*this))
                   .configImageSize);
  PROFILER(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
           .pHostObject = host_of(*this), .configImageSize = image.size(),
           .pConfigImage = image.data());
  passes = PROFILER(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                    .configImageSize = image.size(), .pConfigImage = image.data())
               .numOfPasses;
}

MetricSchedule schedule_for_device() {
  PROFILER(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, .pPriv = nullptr);
  return MetricSchedule(
      PROFILER(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = 0)
          .pChipName);
}

RangeProfiler::RangeProfiler(MetricSchedule schedule) : schedule_(std::move(schedule)) {
  CUcontext context = nullptr;
  HARNESS_CALL_IN(dlopen("libcuda.so.1", RTLD_LAZY), cuCtxGetCurrent, &context);
  profiler_ = PROFILER(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
                  .pRangeProfilerObject;
}

void RangeProfiler::prepare(std::size_t ranges) {
  data_.resize(PROFILER(cuptiRangeProfilerGetCounterDataSize,
                        CUpti_RangeProfiler_GetCounterDataSize_Params,
                        .pRangeProfilerObject = profiler_, .pMetricNames = names_.data(),
                        .numMetrics = names_.size(), .maxNumOfRanges = ranges,
                        .maxNumRangeTreeNodes = static_cast<std::uint32_t>(ranges))
                   .counterDataSize);
  PROFILER(cuptiRangeProfilerCounterDataImageInitialize,
           CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
           .pRangeProfilerObject = profiler_, .counterDataSize = data_.size(),
           .pCounterData = data_.data());
  // After the last pass comes the first again, and a new configuration slows it.
  if (std::exchange(ranges_, ranges) == ranges) return;
  PROFILER(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
           .pRangeProfilerObject = profiler_, .configSize = schedule_.image.size(),
           .pConfig = schedule_.image.data(), .counterDataImageSize = data_.size(),
           .pCounterDataImage = data_.data(), .range = CUPTI_AutoRange,
           .replayMode = CUPTI_UserReplay, .maxRangesPerPass = ranges, .numNestingLevels = 1,
           .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
}

std::vector<MetricValues> RangeProfiler::evaluate() {
  PROFILER(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
           .pRangeProfilerObject = profiler_);
  std::vector<MetricValues> ranges(
      PROFILER(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
               .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size())
          .numTotalRanges,
      MetricValues(names_.size()));
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    PROFILER(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
             .pHostObject = host_of(schedule_), .pCounterDataImage = data_.data(),
             .counterDataImageSize = data_.size(), .rangeIndex = i, .ppMetricNames = names_.data(),
             .numMetrics = names_.size(), .pMetricValues = ranges[i].data());
  }
  return ranges;
}

std::vector<MetricValues> RangeProfiler::count(std::size_t kernels, const Pass& pass) {
  prepare(kernels + 1);  // so that one too many shows
  for (bool done = false; !done;) {
    pass([&](const std::function<void()>& launch) {
      PROFILER(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
               .pRangeProfilerObject = profiler_);
      launch();
      done = PROFILER(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                      .pRangeProfilerObject = profiler_)
                 .isAllPassSubmitted != 0;
    });
  }
  return evaluate();
}

#else

constexpr const char* kBuiltWithout =
    "the harness was built with a CUPTI that has no Range Profiler";

MetricSchedule::MetricSchedule(const char*) { refuse_as_old(kBuiltWithout); }

MetricSchedule schedule_for_device() { refuse_as_old(kBuiltWithout); }

RangeProfiler::RangeProfiler(MetricSchedule schedule) : schedule_(std::move(schedule)) {}

std::vector<MetricValues> RangeProfiler::count(std::size_t, const Pass&) {
  refuse_as_old(kBuiltWithout);
}

#endif

}  // namespace harness::worker
