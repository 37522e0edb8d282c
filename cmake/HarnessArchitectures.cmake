# The GPU architectures to compile for, where the user names none.

# The nearest that the compiler comes to each GPU of this machine. Empty with no GPU that it serves.
function(harness_local_architectures out)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE gpus RESULT_VARIABLE status ERROR_QUIET)
  set(${out} "" PARENT_SCOPE)
  if(NOT status EQUAL 0)
    return()
  endif()
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${gpus}")
  string(REPLACE "." "" gpus "${gpus}")
  list(REMOVE_DUPLICATES gpus)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")

  set(chosen "")
  set(toolkit "CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
  foreach(gpu IN LISTS gpus)
    set(nearest 0)
    foreach(each IN LISTS known)
      # Only the first of a major version is sure to serve its later ones: sm_101 is Tegra's alone.
      if((each EQUAL gpu OR each MATCHES "0$") AND each LESS_EQUAL gpu AND each GREATER nearest)
        set(nearest ${each})
      endif()
    endforeach()
    # Native code runs on later GPUs of its own major version, and PTX on all later ones.
    math(EXPR majors_apart "${gpu} / 10 - ${nearest} / 10")
    if(nearest EQUAL 0)
      message(WARNING "${toolkit} is too new for this machine's sm_${gpu} GPU, which is left out. "
        "To use that GPU, set CUDACXX to the nvcc of an older toolkit, in a new build folder.")
    elseif(nearest EQUAL gpu AND gpu GREATER_EQUAL 90)
      list(APPEND chosen ${gpu}a-real) # with the instructions that it alone has, such as wgmma
    elseif(majors_apart EQUAL 0)
      list(APPEND chosen ${nearest}-real)
    else()
      message(WARNING "${toolkit} is too old for this machine's sm_${gpu} GPU, which gets PTX for "
        "sm_${nearest}. The driver compiles that at the first call. A newer toolkit gives native code.")
      list(APPEND chosen ${nearest}-virtual)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  set(${out} "${chosen}" PARENT_SCOPE)
endfunction()

# Sets CMAKE_CUDA_ARCHITECTURES for this machine's GPUs. With none: for the common ones, with PTX
# for later ones.
function(harness_choose_architectures)
  harness_local_architectures(chosen)
  if(NOT chosen AND CMAKE_BUILD_TYPE STREQUAL "Quick")
    # Not cached, so that the choice is made again for another preset.
    unset(CMAKE_CUDA_ARCHITECTURES CACHE)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual PARENT_SCOPE)
    return()
  elseif(NOT chosen AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
    set(chosen 75-real 80-real 90)
  elseif(NOT chosen)
    set(chosen 75-real 80-real 90-real 100-real 120)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${chosen}" CACHE STRING "GPU architectures" FORCE)
endfunction()
