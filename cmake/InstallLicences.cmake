# Run by `cmake --install`: copies the licences of the code that NOTICES.md lists from the system's
# packages into `licences_dir`. `toolkit_dir` is the CUDA Toolkit's folder, and `gcc_dir` GCC's.

# harness_install_licence(FOLDER PATTERN...)
function(harness_install_licence folder)
  file(GLOB notices LIST_DIRECTORIES false ${ARGN})
  if(NOT notices)
    message(WARNING "This system has no licence file for ${folder}. Before you pass the installed "
      "tree on, add one to ${licences_dir}/${folder}.")
  endif()
  # Debian's notices refer to the long licences by their paths.
  foreach(notice IN LISTS notices)
    file(READ ${notice} text)
    string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" cited "${text}")
    list(APPEND notices ${cited})
  endforeach()
  list(REMOVE_DUPLICATES notices)
  foreach(notice IN LISTS notices)
    if(EXISTS ${notice})
      cmake_path(GET notice FILENAME name)
      file(REAL_PATH ${notice} real)
      file(INSTALL ${real} DESTINATION ${licences_dir}/${folder} TYPE FILE RENAME ${name})
    endif()
  endforeach()
endfunction()

# Each is a folder, its Debian package, and its package on Fedora and RHEL.
foreach(row
    "benchmark;libbenchmark-dev;google-benchmark" "boost;libboost1.*-dev;boost*"
    "cli11;libcli11-dev;cli11*" "elfutils;libdw-dev;elfutils-libs" "fmt;libfmt-dev;fmt"
    "json;nlohmann-json3-dev;json*-devel" "pugixml;libpugixml-dev;pugixml"
    "xxhash;libxxhash-dev;xxhash*")
  list(POP_FRONT row folder debian fedora)
  harness_install_licence(${folder} /usr/share/doc/${debian}/copyright /usr/share/licenses/${fedora}/*)
endforeach()
harness_install_licence(gcc /usr/share/doc/libstdc++6/copyright /usr/share/licenses/libgcc/*
  ${gcc_dir}/share/licenses/libstdc++/*)
# As NVIDIA's installers, conda and pip lay a toolkit out.
harness_install_licence(cuda ${toolkit_dir}/EULA.txt ${toolkit_dir}/LICENSE
  ${toolkit_dir}/dist-info/nvidia_cuda_runtime*/licenses/*)
