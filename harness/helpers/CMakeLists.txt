add_executable(harness-keeper keeper/main.cpp)
target_include_directories(harness-keeper PRIVATE ..)

add_executable(harness-symbols symbols/main.cpp)
# libelf is named although only libdw calls it, since a run path serves direct dependencies alone.
target_link_libraries(harness-symbols PRIVATE ${DW_LIBRARY} -Wl,--no-as-needed ${ELF_LIBRARY})

# `cmake --build build --target schema` rewrites the result's schema from its structs.
add_executable(harness-schema EXCLUDE_FROM_ALL schema/main.cpp)
target_link_libraries(harness-schema PRIVATE harness_result)
add_custom_target(schema harness-schema > ${PROJECT_SOURCE_DIR}/schemas/result.schema.json)

harness_add_plugin(harness_probe probe/probe.cu)
set_target_properties(harness_probe PROPERTIES OUTPUT_NAME probe)

# These two are loaded into other people's programs, which bring their own C++ library and may bring
# their own fmt. So the tracer compiles what it shares again, and shows no symbol but its entries.
unset(CMAKE_INSTALL_RPATH)
file(GLOB shared CONFIGURE_DEPENDS ../cuda/trace/*.cpp)
add_library(harness_tracer MODULE inject/abrupt_end.cpp inject/ledger.cpp inject/ranges.cpp
  inject/roles.cpp inject/tracer.cpp
  ../base/names.cpp ../base/text.cpp ../protocol/messages.cpp ../result/launch_key.cpp ${shared})
target_compile_options(harness_tracer PRIVATE -fno-semantic-interposition)
target_link_libraries(harness_tracer PRIVATE Boost::headers fmt::fmt-header-only
  harness_cupti_headers nlohmann_json::nlohmann_json)
target_link_options(harness_tracer PRIVATE -static-libstdc++ LINKER:-z,defs LINKER:-z,nodelete
  LINKER:--strip-debug LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map)
set_target_properties(harness_tracer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
add_library(harness_witness MODULE inject/witness.cpp)
target_link_options(harness_witness PRIVATE LINKER:--as-needed)
foreach(name tracer witness)
  target_include_directories(harness_${name} PRIVATE ..)
  target_compile_options(harness_${name} PRIVATE -fno-sanitize=all)
  target_link_options(harness_${name} PRIVATE -fno-sanitize=all)
  set_target_properties(harness_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endforeach()
