#pragma once

#include "cli/array.h"

namespace ilium::cli {

/// Prints a small array whole, and the start and end of a large one.
void printTable(const Array& array);

}  // namespace ilium::cli
