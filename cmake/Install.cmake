# The installed tree and its package. The build tree gets the same files as links.
include(CMakePackageConfigHelpers)

# harness_ship(FILE_OR_FOLDER DESTINATION_FOLDER [OPTION_OF_INSTALL...])
function(harness_ship source destination)
  cmake_path(GET source FILENAME name)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  file(RELATIVE_PATH target ${PROJECT_BINARY_DIR}/${destination} ${PROJECT_SOURCE_DIR}/${source})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${destination}/${name} SYMBOLIC)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${source})
    install(DIRECTORY ${source} DESTINATION ${destination} PATTERN __pycache__ EXCLUDE)
  else()
    install(FILES ${source} DESTINATION ${destination} ${ARGN})
  endif()
endfunction()

# The quick preset leaves out optimisation and architectures, which an installed tree must have.
if(CMAKE_BUILD_TYPE STREQUAL "Quick")
  install(CODE "
    execute_process(COMMAND \"${CMAKE_COMMAND}\" --preset release -S \"${PROJECT_SOURCE_DIR}\"
      -B \"${PROJECT_BINARY_DIR}\" COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND \"${CMAKE_COMMAND}\" --build \"${PROJECT_BINARY_DIR}\"
      COMMAND_ERROR_IS_FATAL ANY)")
endif()

harness_ship(harness/include/harness include)
harness_ship(python/harness ${HARNESS_SHARE_DIR}/python)
foreach(source configs docs examples schemas cmake/template LICENSE NOTICES.md)
  harness_ship(${source} ${HARNESS_SHARE_DIR})
endforeach()
foreach(source common.sh cuda.sh get-toolkits host-compiler)
  harness_ship(scripts/${source} ${HARNESS_SHARE_DIR}/scripts PERMISSIONS OWNER_READ OWNER_WRITE
    OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endforeach()
foreach(source harnessConfig.cmake HarnessArchitectures.cmake HarnessPlugin.cmake plugin.map)
  harness_ship(cmake/${source} lib/cmake/harness)
endforeach()
set(version_file ${PROJECT_BINARY_DIR}/lib/cmake/harness/harnessConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES ${version_file} DESTINATION lib/cmake/harness)

install(TARGETS harness DESTINATION bin)
install(TARGETS harness-worker harness-keeper harness-symbols harness_probe harness_python harness_tracer
  harness_witness DESTINATION ${HARNESS_LIBEXEC_DIR})
install(PROGRAMS scripts/slurm DESTINATION bin RENAME harness-slurm)

set(plugins "")
foreach(folder plugins examples benchmarks)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets nvbench_suite)
  list(APPEND plugins ${targets})
endforeach()
foreach(plugin IN LISTS plugins)
  get_target_property(folder ${plugin} LIBRARY_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${folder})
  install(TARGETS ${plugin} DESTINATION ${folder})
endforeach()
list(JOIN plugins "\n" lines)
file(WRITE ${PROJECT_BINARY_DIR}/plugins.txt "${lines}\n") # those that scripts/run can build

install(DIRECTORY ${PROJECT_BINARY_DIR}/${HARNESS_LIBRARY_DIR}/ DESTINATION ${HARNESS_LIBRARY_DIR}
  FILES_MATCHING PATTERN "lib*.so.*" PATTERN plugins EXCLUDE)
file(REAL_PATH ${CXX_LIBRARY} cxx_library)
install(CODE "set(licences_dir \"\${CMAKE_INSTALL_PREFIX}/${HARNESS_SHARE_DIR}/licences\")
  set(toolkit_dir \"${HARNESS_TOOLKIT_DIR}\")
  cmake_path(SET gcc_dir NORMALIZE \"${cxx_library}/../..\")")
install(SCRIPT cmake/InstallLicences.cmake)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Checks, times and compares CUDA workloads")
set(CPACK_PACKAGE_FILE_NAME harness-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Loads workloads as plugins, checks their output, times them, runs them under
compute-sanitizer, and writes result files that can be compared.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The harness developers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS valgrind)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
include(CPack)
