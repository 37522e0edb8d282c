# Programs with no plugin, for the tests of commands.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH $ORIGIN/../../${HARNESS_LIBRARY_DIR})

add_executable(faulty faulty.c)
target_compile_options(faulty PRIVATE -O0 -g)
add_executable(traced traced.cu)
target_compile_options(traced PRIVATE -lineinfo)
foreach(name add loops sort)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/examples/commands/${name}.cu)
endforeach()
set_target_properties(example_sort PROPERTIES CUDA_ARCHITECTURES 75-virtual)

foreach(factor 3 5)
  add_library(namesake_${factor} OBJECT namesake.cu)
  target_compile_definitions(namesake_${factor} PRIVATE FACTOR=${factor})
  set_target_properties(namesake_${factor} PROPERTIES
    CUDA_CUBIN_COMPILATION ON CUDA_ARCHITECTURES 80-real UNITY_BUILD OFF)
  add_custom_target(namesake_${factor}_cubin ALL DEPENDS namesake_${factor}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:namesake_${factor}> ${factor}.cubin)
endforeach()
