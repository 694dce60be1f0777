#pragma once

#include "cli/array_files.h"

namespace ilium::cli {

/// Prints a small array whole, and the start and end of a large one.
void printTable(const Result& result);

}  // namespace ilium::cli
