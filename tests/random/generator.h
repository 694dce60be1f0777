#pragma once

#include "random/plan.h"
#include "random/writer.h"

namespace ilium::random {

struct RandomKernel {
  Plan plan;
  Listing listing;
};

/// A valid kernel that ends and has no race, with its launch and its inputs.
RandomKernel generate(uint64_t seed);

}  // namespace ilium::random
