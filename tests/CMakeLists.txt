find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(pugixml REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH $ORIGIN/../${HARNESS_LIBRARY_DIR})

# Most of a test's compile time goes to headers and to the optimiser, and neither helps it.
function(harness_compile_quickly target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# harness_tests(FOLDER DEPENDENCY...): one test program from a folder's *_test.cpp files.
function(harness_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  harness_compile_quickly(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE harness_test_support ${ARGN})
  gtest_discover_tests(${folder}_tests TEST_FILTER -Managed.*
    PROPERTIES LABELS ${folder} TIMEOUT 600)
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(harness_test_support STATIC ${support})
harness_compile_quickly(harness_test_support)
target_include_directories(harness_test_support PUBLIC .)
target_link_libraries(harness_test_support PUBLIC harness_result_files GTest::gmock GTest::gtest_main
  rapidcheck)
# Relative, so that the test programs still work when the tree is copied to a GPU machine.
file(RELATIVE_PATH source_from_build ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
target_compile_definitions(harness_test_support PRIVATE SOURCE_FROM_BUILD="${source_from_build}")

add_subdirectory(plugins)
add_subdirectory(programs)
add_subdirectory(python)
add_executable(fake-worker fakes/gpus.cpp)
target_link_libraries(fake-worker PRIVATE harness_worker)
# The tests put it in the worker's place.
set_target_properties(fake-worker PROPERTIES INSTALL_RPATH $ORIGIN/../../${HARNESS_LIBRARY_DIR})
add_executable(fake-cuda fakes/cuda.cpp)
target_link_libraries(fake-cuda PRIVATE harness_cupti_headers)
set_target_properties(fake-cuda PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default)

harness_tests(cli)
add_dependencies(cli_tests harness-schema)
harness_tests(code harness_compare)
target_compile_definitions(code_tests PRIVATE NVCC="${CMAKE_CUDA_COMPILER}"
  NVCC_FLAGS="$<$<BOOL:${CMAKE_CUDA_HOST_COMPILER}>:-ccbin=${CMAKE_CUDA_HOST_COMPILER}>")
harness_tests(counters harness_worker)
harness_tests(compare harness_compare)
harness_tests(compile harness_target)
harness_tests(config harness_config)
harness_tests(diagnose harness_target)
harness_tests(formats harness::sdk CUDA::toolkit)
harness_tests(history)
harness_tests(manual)
harness_tests(package)
harness_tests(report pugixml::pugixml)
harness_tests(run harness_run harness_report)
target_sources(run_tests PRIVATE ../harness/helpers/inject/abrupt_end.cpp
  ../harness/helpers/inject/ledger.cpp ../harness/helpers/inject/ranges.cpp
  ../harness/helpers/inject/roles.cpp)
harness_tests(sanitize harness_cuda_sanitizer harness_diagnose)
harness_tests(schedule harness_run)
harness_tests(stats)

harness_tests(worker harness_worker)
foreach(function DeviceGetAttribute DeviceSynchronize Free Malloc MallocManaged MemcpyAsync
    MemGetInfo MemPrefetchAsync)
  target_link_options(worker_tests PRIVATE LINKER:--wrap=cuda${function})
endforeach()

harness_tests(survey harness_worker)
set_target_properties(survey_tests PROPERTIES ENABLE_EXPORTS ON)
foreach(function dlopen cudaDeviceGetAttribute cudaDriverGetVersion cudaGetDeviceCount
    cudaGetDeviceProperties cudaGetDeviceProperties_v2)
  target_link_options(survey_tests PRIVATE LINKER:--wrap=${function})
endforeach()

# scripts/fuzz builds this with clang. Here it is only kept compiling.
add_library(fuzz_readers OBJECT fuzz/readers.cpp)
target_link_libraries(fuzz_readers PRIVATE harness_result_files)
harness_compile_quickly(fuzz_readers)

harness_tests(gpu)
gtest_discover_tests(gpu_tests TEST_FILTER Managed.* PROPERTIES LABELS managed)
