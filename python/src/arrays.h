// Python's arrays and numbers, as the binding rules take them.
#pragma once

#include <nanobind/ndarray.h>

#include "binding/arguments.h"

namespace ilium::python {

/// Keeps an array's memory alive. It must be destroyed with the GIL held.
using Loan = nanobind::ndarray<nanobind::ro>;

/// An array that comes through DLPack or the buffer protocol. Throws, naming the slot, if it is not
/// one of numbers, contiguous, and writable if it is to be `written`.
binding::Array borrowArray(nanobind::handle source, bool written, const std::string& name,
                           std::vector<Loan>& loans);

/// Whether two DLPack capsules from one array show its own memory, as opposed to copies.
bool showSameMemory(nanobind::handle first, nanobind::handle second);

/// Appends a number, or all those of nested lists and tuples.
void appendNumbers(nanobind::handle source, const std::string& name,
                   std::vector<binding::Number>& numbers);

/// NumPy's name for its type.
std::string dtypeOf(const binding::Array& array);

}  // namespace ilium::python
