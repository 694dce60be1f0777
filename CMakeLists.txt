cmake_minimum_required(VERSION 3.25)
project(Ilium VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs AMD IL kernels and CAL programs on today's CPUs and GPUs")

option(ILIUM_BUILD_TESTS "Build the tests" ON)
option(ILIUM_STATIC_CXX_RUNTIME "Link libstdc++ in, so that the system's does not matter" OFF)
set(ILIUM_PYTHON "" CACHE FILEPATH "A Python with nanobind, for which to build the package")

include(cmake/Toolchain.cmake)
include(cmake/Batches.cmake)
include(cmake/Layers.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Dependencies.cmake)

if(NOT ILIUM_SANITIZE AND NOT SKBUILD)
  set(server_by_default ON)
endif()
option(ILIUM_BUILD_SERVER "Build what 32-bit and Windows programs need" ${server_by_default})

if(NOT WIN32)
  include(cmake/Prefix.cmake)
endif()
add_subdirectory(src)
if(WIN32)
  include(cmake/windows/Sdk.cmake)
else()
  include(cmake/Sdk.cmake)
endif()
include(cmake/Packages.cmake)

if(SKBUILD OR ILIUM_PYTHON)
  add_subdirectory(python)
endif()

if(ILIUM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
