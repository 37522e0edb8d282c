# Stands in for the project in the wheel's test, and installs a build that exists already.
cmake_minimum_required(VERSION 4.4)
project(prebuilt NONE)
install(SCRIPT ${BUILD}/cmake_install.cmake)
