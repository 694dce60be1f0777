#include "kernel_test/table.h"

#include <cstring>

#include "kernel_test/values.h"

namespace ilium::kernel_test {
namespace {

void append(Buffer& buffer, std::span<const Expected> values) {
  const std::vector<std::byte> bytes = bytesOf(values);
  buffer.contents.insert(buffer.contents.end(), bytes.begin(), bytes.end());
  buffer.shape.width = buffer.contents.size() / 16;
}

/// Expects `results` in a new buffer, and the reference device to know how certain they are.
void expectIn(TestCase& test, const std::string& name, const std::vector<Expected>& results) {
  test.buffers.push_back({{name}, {.width = static_cast<uint32_t>(bytesOf(results).size() / 16)}});
  test.expectations.push_back({name, results});
  for (const Expected& result : results) {
    switch (result.match) {
      case Expected::Match::Bits: test.marks[name].append(result.bytes / 4, 'E'); break;
      case Expected::Match::Nan: test.marks[name] += result.bytes == 8 ? "UN" : "N"; break;
      case Expected::Match::Near: test.marks[name] += 'U'; break;
      case Expected::Match::Anything: test.marks[name] += '_'; break;
    }
  }
}

std::string literal(unsigned number, std::span<const Expected> values) {
  il::Bits4 words;
  std::memcpy(words.data(), bytesOf(values).data(), sizeof words);
  return fmt::format("dcl_literal l{}, {:#x}, {:#x}, {:#x}, {:#x}\n", number, words[0], words[1],
                     words[2], words[3]);
}

}  // namespace

void Table::addRow(std::string_view text, uint32_t line) {
  const auto sides = split(text, "->");
  if (sides.size() != 2) fail(ErrorKind::InvalidArgument, "a row needs one '->'");
  std::vector<std::string_view> fields = split(sides[0], ",");
  fields.push_back(sides[1]);
  if (!rows_.empty() && fields.size() != rows_[0].size()) {
    fail(ErrorKind::InvalidArgument, "the rows differ in length");
  }
  Row& row = rows_.emplace_back();
  for (const std::string_view field : fields) {
    const Register values = parseValues(field, 4, line);
    const size_t bytes = bytesOf(values).size();
    if (bytes == 0 || (byComponent_ ? 4 : 16) % bytes != 0) {
      fail(ErrorKind::InvalidArgument, "'{}' does not fill a {}", field,
           byComponent_ ? "component" : "register");
    }
    Register& filled = row.emplace_back();
    for (size_t n = 0; n < (byComponent_ ? 4 : 16) / bytes; ++n) {
      filled.insert(filled.end(), values.begin(), values.end());
    }
  }
}

Table::Row Table::wholeRow(size_t first) const {
  if (!byComponent_) return rows_[first];
  Row row(rows_[0].size());
  for (size_t component = 0; component < 4; ++component) {
    const Row& part = rows_[(first + component) % rows_.size()];
    for (size_t n = 0; n < row.size(); ++n) row[n].push_back(part[n][0]);
  }
  return row;
}

std::string Table::prologue() const {
  return literal(0, Register(4, {.bits = kKept})) + "mov r0, l0\n";
}

TestCase Table::fromMemory() const {
  const size_t operands = rows_[0].size() - 1;
  TestCase test = {.kernel = "il_ps_2_0\ndcl_output_generic o0\n" + prologue()};
  for (size_t n = 0; n < operands; ++n) {
    test.buffers.push_back({{fmt::format("i{}", n)}});
    test.kernel += fmt::format(
        "dcl_resource_id({0})_type(2d,unnorm)\n"
        "sample_resource({0})_sampler(0) r{1}, vWinCoord0.xy\n",
        n, n + 1);
  }
  test.kernel += instructions_ + "\nmov o0, r0\nend\n";
  std::vector<Expected> results;
  for (size_t index = 0; index < rows_.size(); ++index) {
    const Row row = wholeRow(index);
    for (size_t n = 0; n < operands; ++n) append(test.buffers[n], row[n]);
    results.insert(results.end(), row.back().begin(), row.back().end());
  }
  expectIn(test, "o0", results);
  return test;
}

TestCase Table::withLiterals() const {
  const size_t operands = rows_[0].size() - 1;
  TestCase test = {.buffers = {{{"cb0"}}}};
  Buffer& constants = test.buffers[0];
  std::vector<Expected> results;
  std::string body;
  size_t stored = 0;
  for (size_t index = 0; index < rows_.size(); index += byComponent_ ? 4 : 1) {
    const Row row = wholeRow(index);
    const size_t first = constants.contents.size() / 16;
    for (size_t n = 0; n < operands; ++n) {
      body += literal(n + 1, row[n]);
      append(constants, row[n]);
    }
    // The last choice makes every operand a literal.
    for (size_t chosen = operands == 1 ? 1 : 0; chosen <= operands; ++chosen) {
      body += prologue();
      for (size_t n = 0; n < operands; ++n) {
        body += chosen == n || chosen == operands
                    ? fmt::format("mov r{0}, l{0}\n", n + 1)
                    : fmt::format("mov r{}, cb0[{}]\n", n + 1, first + n);
      }
      body += fmt::format("{}\nmov g[{}], r0\n", instructions_, stored++);
      results.insert(results.end(), row.back().begin(), row.back().end());
    }
  }
  test.kernel = fmt::format("il_cs_2_0\ndcl_num_thread_per_group 1\ndcl_cb cb0[{}]\n{}end\n",
                            constants.shape.width, body);
  expectIn(test, "g[]", results);
  return test;
}

std::vector<TestCase> Table::tests(const std::string& name) const {
  if (rows_.empty()) fail(ErrorKind::InvalidArgument, "the table has no rows");
  std::vector<TestCase> tests = {fromMemory(), withLiterals()};
  tests[0].name = name;
  tests[1].name = name + " (literals)";
  return tests;
}

}  // namespace ilium::kernel_test
