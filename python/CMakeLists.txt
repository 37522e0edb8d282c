# The worker as a library for Python. That process has its own C++ library and CUDA runtime, so this
# one is linked with both statically, and shows no symbol but its entries.
add_library(harness_python MODULE native/arrays.cu native/entry.cpp native/services.cpp)
target_link_libraries(harness_python PRIVATE harness_worker)
target_compile_options(harness_python PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O2>)
target_link_options(harness_python PRIVATE -static-libstdc++ LINKER:--strip-debug LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
get_target_property(run_path harness-worker INSTALL_RPATH)
set_target_properties(harness_python PROPERTIES PREFIX "" OUTPUT_NAME python-worker
  INSTALL_RPATH "${run_path}" UNITY_BUILD_BATCH_SIZE 0)
