#pragma once

#include "random/plan.h"
#include "random/writer.h"

namespace ilium::random {

struct RandomKernel {
  Plan plan;
  Listing listing;
};

/// A valid kernel that ends and has no race, unless its plan says so, with its launch and inputs.
RandomKernel generate(uint64_t seed, Waits waits = Waits::Allowed);

}  // namespace ilium::random
