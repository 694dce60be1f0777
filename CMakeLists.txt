cmake_minimum_required(VERSION 3.25)
project(Ilium VERSION 0.1.0 LANGUAGES C CXX)

option(ILIUM_BUILD_TESTS "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
include(cmake/Sdk.cmake)

if(ILIUM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
