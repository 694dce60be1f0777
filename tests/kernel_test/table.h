// Turns a table of operands and results into kernels.
#pragma once

#include <string>
#include <vector>

#include "kernel_test/test_case.h"

namespace ilium::kernel_test {

class Table {
 public:
  /// `instructions` compute r0 from r1 and up. If `byComponent`, a row describes one component.
  Table(std::string instructions, bool byComponent)
      : instructions_(std::move(instructions)), byComponent_(byComponent) {}

  /// Takes `a, b -> result`.
  void addRow(std::string_view text, uint32_t line);

  /// With the operands in memory, and then as literals.
  std::vector<TestCase> tests(const std::string& name) const;

 private:
  using Register = std::vector<Expected>;
  /// The operands, and then the result.
  using Row = std::vector<Register>;

  /// Row `first`, or in a table by component, that row and the next three side by side.
  Row wholeRow(size_t first) const;
  TestCase fromMemory() const;
  TestCase withLiterals() const;
  std::string prologue() const;

  std::string instructions_;
  bool byComponent_;
  std::vector<Row> rows_;
};

}  // namespace ilium::kernel_test
