cmake_minimum_required(VERSION 4.4)
project(PLUGIN_NAME LANGUAGES CXX)

# The hint is the harness that wrote this file. CMAKE_PREFIX_PATH outranks it.
find_package(harness REQUIRED HINTS "HARNESS_ROOT")
harness_add_plugin(PLUGIN_NAME PLUGIN_NAME.cu)
