find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/version.hpp REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

# Optimising is half of the time to compile, and most of the program runs once in a job. `hot` is
# for the code that samples pass through.
harness_profile(cold $<$<CONFIG:Release>:-Og> program.hpp fmt::fmt)
# At -Og, GCC cannot follow std::optional's flag, and warns of every empty one that is moved.
target_compile_options(harness_profile_cold_flags INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
harness_profile(hot "" program.hpp fmt::fmt)
set(hot_folders code trace worker worker/gpu)
if(NOT HARNESS_MINIMAL)
  list(APPEND hot_folders formats history stats)
endif()

# harness_library(FOLDER DEPENDENCY...): a folder is a library. It may include the headers of the
# folders that it depends on, directly or not, and the build fails if it includes any other's.
function(harness_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  string(MAKE_C_IDENTIFIER harness_${folder} target)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${ARGN})

  set(allowed ${folder})
  foreach(dependency IN LISTS ARGN)
    list(APPEND allowed ${folders_of_${dependency}})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set(folders_of_${target} ${allowed} PARENT_SCOPE)
  list(JOIN allowed , allowed)
  file(GLOB all_files LIST_DIRECTORIES false ${folder}/*)
  add_custom_command(OUTPUT ${target}.includes DEPENDS ${all_files} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder} -DALLOWED=${allowed}
      -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${target}.includes
    COMMENT "Checking what ${folder} includes")
  target_sources(${target} PRIVATE ${target}.includes)

  if(folder IN_LIST hot_folders)
    harness_use_profile(${target} hot)
  else()
    harness_use_profile(${target} cold)
  endif()
endfunction()

harness_library(base fmt::fmt nlohmann_json::nlohmann_json ${XXHASH_LIBRARY} Threads::Threads)
target_include_directories(harness_base SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
target_compile_definitions(harness_base PRIVATE HARNESS_TOOLKIT_DIR="${HARNESS_TOOLKIT_DIR}")
harness_library(model harness_base)
harness_library(stats harness_model)
harness_library(formats harness_stats)
harness_library(counters harness_model)
harness_library(code harness_model ${ELF_LIBRARY})
harness_library(compare harness_stats)
harness_library(history harness_compare harness_formats)
harness_library(report harness_history pugixml::pugixml benchmark::benchmark)

harness_library(config harness_model)
harness_library(protocol harness_config)
harness_library(sampling harness_protocol harness_stats)
harness_library(diagnose harness_protocol harness_stats)
harness_library(sanitize harness_protocol pugixml::pugixml)
harness_library(process harness_protocol Threads::Threads)
target_compile_definitions(harness_process PUBLIC HARNESS_VERSION="${PROJECT_VERSION}"
  PRIVATE HARNESS_LIBEXEC_DIR="${HARNESS_LIBEXEC_DIR}" HARNESS_PLUGIN_DIR="${HARNESS_PLUGIN_DIR}"
          HARNESS_SHARE_DIR="${HARNESS_SHARE_DIR}")
find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
find_library(CUPTI_LIBRARY cupti REQUIRED
  HINTS ${CUDAToolkit_LIBRARY_DIR} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
        ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64)
cmake_path(GET CUPTI_LIBRARY PARENT_PATH cupti_dir)

harness_library(trace harness_protocol)
target_include_directories(harness_trace SYSTEM PUBLIC ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
harness_library(compile harness_process)
target_compile_definitions(harness_compile PRIVATE HARNESS_NVCC="${CMAKE_CUDA_COMPILER}"
  HARNESS_HOST_COMPILER="${CMAKE_CUDA_HOST_COMPILER}")
harness_library(target harness_code harness_compile harness_diagnose harness_stats harness_trace)
harness_library(schedule harness_target harness_sampling)
harness_library(disassembly harness_code harness_compare harness_process)
harness_library(modes harness_counters harness_disassembly harness_schedule harness_sanitize)
harness_library(strategies harness_schedule harness_compare)
harness_library(job harness_modes harness_formats)
harness_library(cli harness_job harness_strategies harness_report)

# The linker keeps the first copy of a template, and the JSON parser must be the optimised one.
add_executable(harness cli/main.cpp $<TARGET_OBJECTS:harness_formats>)
target_link_libraries(harness PRIVATE harness_cli CLI11::CLI11)
harness_use_profile(harness cold)
set_target_properties(harness PROPERTIES INSTALL_RPATH $ORIGIN/../lib/harness)
add_executable(harness::harness ALIAS harness)
add_dependencies(harness harness-worker harness-keeper harness-symbols harness_probe
  harness_tracer harness_witness)

# The worker's own kernels carry PTX too, so that it runs on any GPU that a plugin does. Only
# from sm_80 can the flush evict pinned lines.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-virtual ${CMAKE_CUDA_ARCHITECTURES})
list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
harness_library(worker harness_diagnose harness_sampling harness_trace harness::sdk benchmark::benchmark
  CUDA::cudart_static ${ELF_LIBRARY})
target_sources(harness_worker PRIVATE worker/contents.cu worker/inspection.cu)
harness_library(worker/gpu harness_worker harness_code harness_counters)
target_sources(harness_worker_gpu PRIVATE worker/gpu/instruments.cu)

add_library(harness_worker_main OBJECT worker/main.cpp)
target_link_libraries(harness_worker_main PUBLIC harness_worker)
harness_use_profile(harness_worker_main cold)
add_executable(harness-worker)
# harness_worker comes first too, since it calls the GPU backend, for which the tests have a fake.
target_link_libraries(harness-worker PRIVATE harness_worker_main harness_worker harness_worker_gpu)
# CUPTI is loaded at run time, from where it was at build time unless LD_LIBRARY_PATH has one.
set_target_properties(harness-worker PROPERTIES BUILD_RPATH ${cupti_dir}
  INSTALL_RPATH "$ORIGIN/../../lib/harness;${cupti_dir}")

# `cmake --build build --target schema` rewrites the result's schema from the model.
add_executable(harness-schema EXCLUDE_FROM_ALL schema/main.cpp)
target_link_libraries(harness-schema PRIVATE harness_model)
harness_use_profile(harness-schema cold)
set_target_properties(harness-schema PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(schema harness-schema > ${PROJECT_SOURCE_DIR}/schemas/result.schema.json)

add_executable(harness-keeper keeper/main.cpp)
add_executable(harness-symbols symbols/main.cpp)
# libelf is named although only libdw calls it, since a run path serves direct dependencies alone.
target_link_libraries(harness-symbols PRIVATE ${DW_LIBRARY} -Wl,--no-as-needed ${ELF_LIBRARY})
set_target_properties(harness-symbols PROPERTIES INSTALL_RPATH $ORIGIN/../../lib/harness)
set_target_properties(harness-worker harness-keeper harness-symbols PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_LIBEXEC_DIR})

harness_add_plugin(harness_probe cli/probe.cu)
set_target_properties(harness_probe PROPERTIES OUTPUT_NAME probe
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_LIBEXEC_DIR})

# These two are loaded into other people's programs, which bring their own C++ library and may bring
# their own fmt. So the tracer compiles what it shares again, and shows no symbol but its entries.
add_library(harness_tracer MODULE inject/ledger.cpp inject/ranges.cpp inject/tracer.cpp
  base/names.cpp base/text.cpp protocol/messages.cpp trace/call_log.cpp trace/launches.cpp
  trace/libraries.cpp trace/records.cpp trace/totals.cpp trace/trace.cpp)
target_include_directories(harness_tracer SYSTEM PRIVATE ${BOOST_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR}
  ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(harness_tracer PRIVATE -Og -fno-semantic-interposition
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
target_link_libraries(harness_tracer PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_link_options(harness_tracer PRIVATE -static-libstdc++ LINKER:-z,defs LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
set_target_properties(harness_tracer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_library(harness_witness MODULE inject/witness.cpp)
target_link_options(harness_witness PRIVATE LINKER:--as-needed)
foreach(name tracer witness)
  target_include_directories(harness_${name} PRIVATE .)
  target_compile_options(harness_${name} PRIVATE -fno-sanitize=all)
  target_link_options(harness_${name} PRIVATE -fno-sanitize=all)
  set_target_properties(harness_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_LIBEXEC_DIR})
endforeach()
