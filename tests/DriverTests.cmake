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

foreach(driver oclgrind mesa intel pocl7)
  ilium_add_driver_test(${driver} kernels ${kernels})
endforeach()
foreach(driver mesa intel pocl7)
  ilium_add_driver_test(${driver} private
    $<TARGET_FILE:opencl_tests> --gtest_filter=OpenClPrivateMemory.*)
endforeach()

ilium_add_driver_test(oclgrind differential ${random} --seed 5000 --count 20)
ilium_add_driver_test(mesa differential ${random} --seed 3000000 --count 40 --allow-refusals)
ilium_add_driver_test(intel differential ${random} --seed 4000000 --count 100)
# The seed between these gives 4,000 lines of IL, which PoCL had not compiled after 13 minutes.
ilium_add_driver_test(pocl7 differential ${random} --seed 2000000 --count 307 --jobs 2)
ilium_add_driver_test(pocl7 differential.more ${random} --seed 2000308 --count 193 --jobs 2)

# Oclgrind checks every access, and only prints what it finds.
set_tests_properties(kernels.opencl.oclgrind differential.opencl.oclgrind PROPERTIES
  FAIL_REGULAR_EXPRESSION "Invalid (read|write);Unaligned address;divergence detected")

# Even as a GPU, llvmpipe is not the default device.
ilium_add_driver_test(mesa default env RUSTICL_DEVICE_TYPE=gpu $<TARGET_FILE:ilium_cli> devices)
set_tests_properties(default.opencl.mesa PROPERTIES
  PASS_REGULAR_EXPRESSION "\n  opencl:0 +llvmpipe[^\n]*gives wrong results")
