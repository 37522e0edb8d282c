# What a plugin project needs: harness_enable_cuda and harness_add_plugin.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "The harness needs CMake 4.4 or newer, and this is ${CMAKE_VERSION}.")
endif()
cmake_policy(VERSION 4.4) # for this file's functions, whatever the project asks for

include(${CMAKE_CURRENT_LIST_DIR}/HarnessArchitectures.cmake)

# Gives nvcc a host compiler that it accepts, unless the user has named one. It installs nothing.
function(harness_choose_host_compiler)
  if(CMAKE_CUDA_COMPILER_LOADED OR CMAKE_CUDA_HOST_COMPILER OR EXISTS
      ${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake)
    return()
  endif()
  find_program(nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS $ENV{CUDA_PATH}/bin NO_CACHE)
  find_program(script host-compiler NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH PATHS
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts
    ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../share/harness/scripts)
  if(nvcc)
    set(answer ${CMAKE_PLATFORM_INFO_DIR}/host-compiler.txt)
    execute_process(COMMAND ${script} --no-install -o ${answer} ${nvcc} COMMAND_ERROR_IS_FATAL ANY)
    file(STRINGS ${answer} host)
  endif()
  if(host)
    set(CMAKE_CUDA_HOST_COMPILER ${host} CACHE FILEPATH "nvcc's host compiler" FORCE)
  endif()
endfunction()

# nvcc's host compiler may be an older one, with C and C++ libraries of its own. The C++ compiler
# does the linking, and must not be led to those.
function(harness_drop_host_libraries)
  foreach(folder IN LISTS CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
    file(GLOB runtimes ${folder}/libc.so* ${folder}/libgcc* ${folder}/libstdc++*)
    if(runtimes AND NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(REMOVE_ITEM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${folder})
    endif()
  endforeach()
  return(PROPAGATE CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
endfunction()

# Enables CUDA. CMAKE_CUDA_ARCHITECTURES and the CUDAARCHS variable outrank the default.
macro(harness_enable_cuda)
  harness_choose_host_compiler()
  if(CMAKE_CUDA_ARCHITECTURES OR NOT "$ENV{CUDAARCHS}" STREQUAL "")
    enable_language(CUDA)
  else()
    enable_language(CUDA)
    harness_choose_architectures()
  endif()
  find_package(CUDAToolkit 12.4 REQUIRED GLOBAL)
  harness_drop_host_libraries()
endmacro()

# harness_add_plugin(NAME SOURCE...) builds NAME.so, with its own static CUDA runtime, line
# information for checkers and backtraces, and no exported symbol but the entry.
function(harness_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
    CXX_SCAN_FOR_MODULES OFF UNITY_BUILD OFF)
  if(CMAKE_CXX_COMPILER_LOADED) # for which CMake found the libraries
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    # Again, since a project that fetches the harness has enabled CUDA by itself.
    harness_drop_host_libraries()
  endif()
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-g1>" "$<$<COMPILE_LANGUAGE:C,CXX>:-g1>"
    $<$<CONFIG:,Release,Quick>:-O3>)
  target_link_libraries(${name} PRIVATE harness::sdk CUDA::cudart_static)
  target_link_options(${name} PRIVATE LINKER:--build-id LINKER:--no-undefined
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  return(PROPAGATE CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
endfunction()
