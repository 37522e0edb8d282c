#include "worker/device/range_profiler.hpp"

#include <cupti.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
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
// Later CUPTIs append fields, and earlier ones refuse a larger struct, so its size ends at `last`.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define PROFILER(function, Params, last, ...) \
  call<decltype(function)>(                   \
      #function, Params{.structSize = CUPTI_PROFILER_STRUCT_SIZE(Params, last), __VA_ARGS__})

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
  host.reset(
      PROFILER(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, pHostObject,
               .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip)
          .pHostObject,
      [](CUpti_Profiler_Host_Object* object) {
        PROFILER(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params,
                 pHostObject, .pHostObject = object);
      });
  const auto counters =
      PROFILER(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
               numMetrics, .pHostObject = host_of(*this), .metricType = CUPTI_METRIC_TYPE_COUNTER);
  const std::span known(counters.ppMetricNames, counters.numMetrics);
  // A metric is read where the chip has any counter of its unit, which is what comes before "__".
  for (const std::string_view name : metric_names()) {
    const std::string_view unit = name.substr(0, name.find("__") + 2);
    const auto is_of_unit = [&](std::string_view each) { return each.starts_with(unit); };
    if (std::ranges::any_of(known, is_of_unit)) names.push_back(name.data());
  }
  PROFILER(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
           numMetrics, .pHostObject = host_of(*this), .ppMetricNames = names.data(),
           .numMetrics = names.size());
  image.resize(PROFILER(cuptiProfilerHostGetConfigImageSize,
                        CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize,
                        .pHostObject = host_of(*this))
                   .configImageSize);
  PROFILER(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage,
           .pHostObject = host_of(*this), .configImageSize = image.size(),
           .pConfigImage = image.data());
  passes = PROFILER(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                    numOfPasses, .configImageSize = image.size(), .pConfigImage = image.data())
               .numOfPasses;
}

MetricSchedule schedule_for_device() {
  PROFILER(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, pPriv, .pPriv = nullptr);
  return MetricSchedule(
      PROFILER(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, pChipName, .deviceIndex = 0)
          .pChipName);
}

RangeProfiler::RangeProfiler(MetricSchedule schedule) : schedule_(std::move(schedule)) {
  CUcontext context = nullptr;
  HARNESS_CALL_IN(dlopen("libcuda.so.1", RTLD_LAZY), cuCtxGetCurrent, &context);
  profiler_ = PROFILER(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
                       pRangeProfilerObject, .ctx = context)
                  .pRangeProfilerObject;
}

void RangeProfiler::prepare(std::size_t ranges) {
  data_.resize(PROFILER(cuptiRangeProfilerGetCounterDataSize,
                        CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize,
                        .pRangeProfilerObject = profiler_, .pMetricNames = schedule_.names.data(),
                        .numMetrics = schedule_.names.size(), .maxNumOfRanges = ranges,
                        .maxNumRangeTreeNodes = static_cast<std::uint32_t>(ranges))
                   .counterDataSize);
  PROFILER(cuptiRangeProfilerCounterDataImageInitialize,
           CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData,
           .pRangeProfilerObject = profiler_, .counterDataSize = data_.size(),
           .pCounterData = data_.data());
  // After the last pass comes the first again, and a new configuration slows it.
  if (std::exchange(ranges_, ranges) == ranges) return;
  PROFILER(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel,
           .pRangeProfilerObject = profiler_, .configSize = schedule_.image.size(),
           .pConfig = schedule_.image.data(), .counterDataImageSize = data_.size(),
           .pCounterDataImage = data_.data(), .range = CUPTI_AutoRange,
           .replayMode = CUPTI_UserReplay, .maxRangesPerPass = ranges, .numNestingLevels = 1,
           .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
}

std::vector<MetricValues> RangeProfiler::evaluate() {
  PROFILER(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped,
           .pRangeProfilerObject = profiler_);
  std::vector<MetricValues> ranges(
      PROFILER(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
               numTotalRanges, .pCounterDataImage = data_.data(),
               .counterDataImageSize = data_.size())
          .numTotalRanges,
      MetricValues(schedule_.names.size()));
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    PROFILER(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
             pMetricValues, .pHostObject = host_of(schedule_), .pCounterDataImage = data_.data(),
             .counterDataImageSize = data_.size(), .rangeIndex = i,
             .ppMetricNames = schedule_.names.data(), .numMetrics = schedule_.names.size(),
             .pMetricValues = ranges[i].data());
    for (const auto [place, name] : std::views::enumerate(metric_names())) {
      if (!std::ranges::contains(schedule_.names, name))
        ranges[i].insert(ranges[i].begin() + place, NAN);
    }
  }
  return ranges;
}

std::vector<MetricValues> RangeProfiler::count(std::size_t kernels, const Pass& pass) {
  prepare(kernels + 1);  // so that one too many shows
  for (bool done = false; !done;) {
    pass([&](const std::function<void()>& launch) {
      PROFILER(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, pRangeProfilerObject,
               .pRangeProfilerObject = profiler_);
      launch();
      done = PROFILER(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted,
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
