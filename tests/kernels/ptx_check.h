// Tests the GPU's code generator on a machine that has no GPU.
#pragma once

#include <string>

#include "kernel_test/test_case.h"

namespace ilium::kernel_test {

bool hasPtxAssembler();

/// Generates PTX for the test's launch, and assembles it if ptxas is present. Describes any fault.
std::string checkPtx(const TestCase& test);

}  // namespace ilium::kernel_test
