# How the program's folders become libraries, and how other people's libraries travel with it.

# harness_library(FOLDER [PARTS SUBFOLDER...] [USES DEPENDENCY...]) makes harness_FOLDER. Its files
# may include the headers of what it uses, directly or not, and the build fails on any other's.
function(harness_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PARTS;USES")
  string(MAKE_C_IDENTIFIER harness_${folder} target)
  add_library(${target} STATIC)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${arg_USES})
  # Python loads the worker as a shared library.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

  list(TRANSFORM arg_PARTS PREPEND ${folder}/)
  set(allowed ${folder} ${arg_PARTS})
  set(files "")
  foreach(part IN LISTS allowed)
    file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    string(MAKE_C_IDENTIFIER ${part} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    file(GLOB kernels CONFIGURE_DEPENDS ${part}/*.cu)
    target_sources(${target} PRIVATE ${sources} ${kernels})
    file(GLOB all CONFIGURE_DEPENDS ${part}/*.?pp ${part}/*.cu*)
    list(APPEND files ${all})
  endforeach()

  foreach(dependency IN LISTS arg_USES)
    list(APPEND allowed ${folders_of_${dependency}})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set(folders_of_${target} ${allowed})
  add_custom_command(OUTPUT ${target}.includes DEPENDS ${files} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DALLOWED=${allowed}"
      -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${target}.includes
    COMMENT "Checking what ${folder} includes")
  target_sources(${target} PRIVATE ${target}.includes)
  return(PROPAGATE folders_of_${target})
endfunction()

# harness_carry(LIBRARY...) copies shared libraries, as files or targets, into the tree under their
# sonames. Other machines have other sonames, or an older C++ library. NOTICES.md lists them.
function(harness_carry)
  foreach(library IN LISTS ARGN)
    if(TARGET ${library})
      get_target_property(library ${library} LOCATION)
    endif()
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
    if(headers MATCHES "SONAME +([^\n]+)") # a static library has none
      configure_file(${library} ${PROJECT_BINARY_DIR}/${HARNESS_LIBRARY_DIR}/${CMAKE_MATCH_1} COPYONLY)
    endif()
  endforeach()
endfunction()
