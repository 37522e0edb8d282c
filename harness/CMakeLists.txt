include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)

find_package(benchmark REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(CXX_LIBRARY libstdc++.so.6 HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_CMAKE_PATH)
find_library(UNWIND_LIBRARY libgcc_s.so.1 HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_CMAKE_PATH)
harness_carry(benchmark::benchmark fmt::fmt pugixml::shared ${DW_LIBRARY} ${ELF_LIBRARY}
  ${XXHASH_LIBRARY} ${CXX_LIBRARY} ${UNWIND_LIBRARY})

# CUPTI is loaded at run time, so only its headers are used.
if(NOT TARGET CUDA::cupti)
  message(FATAL_ERROR "The toolkit in ${HARNESS_TOOLKIT_DIR} has no CUPTI. Install cuda-cupti-dev.")
endif()
add_library(harness_cupti_headers INTERFACE)
target_link_libraries(harness_cupti_headers INTERFACE $<COMPILE_ONLY:CUDA::cupti>)

harness_library(base PARTS process
  USES Boost::headers fmt::fmt nlohmann_json::nlohmann_json ${XXHASH_LIBRARY} Threads::Threads)
target_compile_definitions(harness_base PUBLIC HARNESS_VERSION="${PROJECT_VERSION}"
  PRIVATE HARNESS_TOOLKIT_DIR="${HARNESS_TOOLKIT_DIR}" HARNESS_LIBEXEC_DIR="${HARNESS_LIBEXEC_DIR}"
          HARNESS_PLUGIN_DIR="${HARNESS_PLUGIN_DIR}" HARNESS_SHARE_DIR="${HARNESS_SHARE_DIR}")
harness_library(result USES harness_base)
harness_library(stats USES harness_result)
harness_library(result/files USES harness_stats)
harness_library(config USES harness_result)
harness_library(protocol USES harness_config harness_stats)
harness_library(diagnose USES harness_protocol)

harness_library(cuda/counters USES harness_result)
harness_library(cuda/cubin USES harness_result ${ELF_LIBRARY})
harness_library(cuda/sanitizer USES harness_protocol pugixml::pugixml)
harness_library(cuda/trace USES harness_protocol harness_cupti_headers)

harness_library(compare PARTS history USES harness_cuda_cubin harness_result_files)
harness_library(report PARTS export render views
  USES harness_compare pugixml::pugixml benchmark::benchmark)
harness_library(target PARTS compile USES harness_cuda_cubin harness_cuda_trace harness_diagnose)
harness_library(run PARTS modes strategies
  USES harness_compare harness_cuda_counters harness_cuda_sanitizer harness_target)
harness_library(cli USES harness_report harness_run)

add_executable(harness cli/main.cpp)
target_link_libraries(harness PRIVATE harness_cli CLI11::CLI11)
set_target_properties(harness PROPERTIES INSTALL_RPATH $ORIGIN/../${HARNESS_LIBRARY_DIR})
add_executable(harness::harness ALIAS harness)
add_dependencies(harness harness-worker harness-keeper harness-symbols harness_probe
  harness_python harness_tracer harness_witness)

# The worker's own kernels carry PTX too, so that it runs on any GPU that a plugin does. Only
# from sm_80 can the flush evict pinned lines.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-virtual ${CMAKE_CUDA_ARCHITECTURES})
list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
harness_library(worker PARTS device kernels plugin timing verify
  USES harness_cuda_counters harness_cuda_cubin harness_cuda_trace harness_diagnose harness::sdk
       CUDA::cudart_static)
foreach(sampled harness_worker harness_cuda_trace)
  target_compile_options(${sampled} PRIVATE $<$<AND:$<CONFIG:Quick>,$<COMPILE_LANGUAGE:CXX>>:-O2>)
endforeach()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_LIBEXEC_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(CMAKE_INSTALL_RPATH $ORIGIN/../../${HARNESS_LIBRARY_DIR})

add_executable(harness-worker worker/main.cpp)
target_link_libraries(harness-worker PRIVATE harness_worker)
# CUPTI is loaded from where it was at build time, unless LD_LIBRARY_PATH has one.
cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH cupti_dir)
set_property(TARGET harness-worker APPEND PROPERTY INSTALL_RPATH ${cupti_dir})

add_subdirectory(helpers)
add_subdirectory(../python ${PROJECT_BINARY_DIR}/python)
