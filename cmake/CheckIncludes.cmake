# cmake -DFILES=LIST -DALLOWED=LIST -P CheckIncludes.cmake
# Fails if one of FILES includes a header of a folder that is not in ALLOWED.
cmake_minimum_required(VERSION 4.4)
foreach(source IN LISTS FILES)
  file(STRINGS ${source} includes REGEX "^#include \".*/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include \"(.*)/.*" "\\1" used "${line}")
    if(NOT used IN_LIST ALLOWED)
      message(SEND_ERROR "${source} may not use ${used}/. harness/CMakeLists.txt allows ${ALLOWED}")
    endif()
  endforeach()
endforeach()
