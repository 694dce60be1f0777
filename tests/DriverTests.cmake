# The kernel tests and random kernels on more OpenCL drivers. See docs/opencl.md.
set(kernels $<TARGET_FILE:kernels_tests> --gtest_filter=opencl.*)
set(random $<TARGET_FILE:differential> --device opencl)

# ilium_add_driver_test(DRIVER NAME COMMAND...) adds the test NAME.opencl.DRIVER.
function(ilium_add_driver_test driver name)
  ilium_add_test_needing(${driver} ${name}.opencl.${driver}
    ${PROJECT_SOURCE_DIR}/scripts/with-opencl ${driver} ${ARGN})
  if(NOT driver STREQUAL oclgrind)
    set_tests_properties(${name}.opencl.${driver} PROPERTIES LABELS long)
  endif()
endfunction()

ilium_add_driver_test(pocl7 kernels ${kernels})
ilium_add_driver_test(pocl7 differential ${random} --seed 2000000 --count 500 --jobs 2)
