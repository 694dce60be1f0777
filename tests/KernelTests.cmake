# The kernel-test format and its runner, which the random kernels use too.
file(GLOB kernel_test_sources CONFIGURE_DEPENDS kernel_test/*.cpp translation/*.cpp)
add_library(kernel_test STATIC ${kernel_test_sources})
target_include_directories(kernel_test PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(kernel_test PRIVATE -O0)
target_link_libraries(kernel_test PUBLIC ilium)

add_executable(kernels_tests
  kernels/kernels_test.cpp kernels/ptx_check.cpp kernels/reference_test.cpp)
target_compile_options(kernels_tests PRIVATE -O0)
target_compile_definitions(kernels_tests PRIVATE
  KERNELS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(kernels_tests PRIVATE kernel_test GTest::gmock)

# One process for each device, where the other tests get one each: a GPU is slow to start.
foreach(suite opcodes checker runner reference ptx cpu/sse4.2 cpu/avx2 cpu/avx512 cpu/neon cuda opencl
              cuda-source)
  add_test(NAME kernels.${suite} COMMAND kernels_tests --gtest_filter=${suite}.*)
  set_tests_properties(kernels.${suite} PROPERTIES SKIP_REGULAR_EXPRESSION "is not available: ")
endforeach()
