set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_PLUGIN_DIR})
harness_add_plugin(shapes shapes.cu)
harness_add_plugin(suite suite/suite.cu)
harness_add_plugin(sweeps suite/sweeps.cu)

# Only for those who point to an NVBench of their own, with -Dnvbench_DIR=...
if(nvbench_DIR)
  find_package(nvbench CONFIG REQUIRED)
  add_executable(nvbench_suite suite/nvbench_suite.cu)
  target_link_libraries(nvbench_suite PRIVATE nvbench::main)
endif()
