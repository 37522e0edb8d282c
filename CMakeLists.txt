cmake_minimum_required(VERSION 4.4)
project(harness VERSION 0.3.0 LANGUAGES C CXX)

option(HARNESS_BUILD_TESTS "Build the tests" OFF)
set(HARNESS_PRESET "" CACHE STRING "The preset that last configured this folder")

include(cmake/HarnessPlugin.cmake)
harness_enable_cuda()
# In conda's layout, CMake takes a folder below the toolkit's own for the whole of it.
string(REGEX REPLACE "(/targets/[^/]+)?/bin$" "" HARNESS_TOOLKIT_DIR "${CUDAToolkit_BIN_DIR}")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # its flags are GCC's alone, and clang-tidy would read them
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

# The build tree has the installed layout and the installed run paths, so either can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(HARNESS_LIBEXEC_DIR libexec/harness)
set(HARNESS_LIBRARY_DIR lib/harness)
set(HARNESS_PLUGIN_DIR lib/harness/plugins)
set(HARNESS_SHARE_DIR share/harness)

add_library(harness_sdk INTERFACE)
add_library(harness::sdk ALIAS harness_sdk)
target_include_directories(harness_sdk INTERFACE harness/include)

add_subdirectory(harness)
# A project that fetches the harness gets the program and harness_add_plugin, and builds no more.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
add_subdirectory(plugins)
add_subdirectory(examples)
add_subdirectory(benchmarks)
include(cmake/Install.cmake)

if(HARNESS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
