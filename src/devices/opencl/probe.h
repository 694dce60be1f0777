#pragma once

#include "devices/opencl/session.h"

namespace ilium::devices::opencl {

/// What a driver does to arithmetic, where it cannot be asked or does not keep to the standard.
struct Behaviour {
  /// As in codegen::source::Arithmetic. The specification makes -cl-denorms-are-zero a hint, and
  /// lets it flush doubles too.
  uint8_t exact = 0;
  bool keepsDoubles = false;
  /// Its compiler applies identities that do not hold for floats, such as `x * 0 = 0`.
  bool rewritesFloats = false;
  /// Neither its correctly rounded division nor its doubles are to be relied on.
  bool misroundsDivision = false;
  /// It leaves a loop after some number of iterations, for which there is no remedy. This marks
  /// Mesa's llvmpipe, which also takes every fence for a barrier.
  bool cutsLoopsShort = false;
};

/// Builds and runs a small kernel of OpenCL C. Throws if the driver cannot.
Behaviour probe(Session& session);

}  // namespace ilium::devices::opencl
