# A library with its own build, which knows nothing of the harness.
cmake_minimum_required(VERSION 4.4)
project(rows LANGUAGES CUDA)

add_library(rows SHARED src/rows.cu)
target_include_directories(rows PUBLIC include)
target_compile_features(rows PRIVATE cuda_std_20)
