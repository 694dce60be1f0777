// A kernel test in memory, and its text form. docs/kernel-tests.md describes the text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/launch.h"
#include "il/interface.h"
#include "runtime/resource.h"

namespace ilium::kernel_test {

struct Buffer {
  std::vector<std::string> names;  ///< CAL names; with several, they alias.
  runtime::Shape shape;
  std::vector<std::byte> contents;  ///< Zeros follow, if it is shorter than the shape.
};

/// What some bytes of a buffer must hold.
struct Expected {
  enum class Match : uint8_t { Bits, Anything, Nan, Near };
  Match match = Match::Bits;
  uint8_t bytes = 4;
  uint64_t bits = 0;
  double value = 0;  ///< With `tolerance`, for Near.
  double tolerance = 0;
  uint32_t line = 0;
};

struct Expectation {
  std::string name;
  std::vector<Expected> values;  ///< They cover the whole buffer.
  bool anyOrder = false;
};

struct TestCase {
  std::string name;
  std::string kernel;
  MathMode math = MathMode::Exact;
  std::vector<Buffer> buffers;
  std::map<unsigned, il::Sampler> samplers;

  /// A domain's width and height, or a grid's groups. A domain defaults to the shape of o0.
  std::optional<il::Extent> size;
  std::array<uint32_t, 2> origin = {};
  std::optional<il::Extent> groupSize;
  std::vector<devices::InputCorners> corners;  ///< None, or eight.
  unsigned launches = 1;

  std::vector<Expectation> expectations;
  /// On the reference device, part of the message of each finding, in order. There are no others.
  std::vector<std::string> findings;
  /// For a buffer, a letter for each word on the reference device: Exact, any NaN or Unknown.
  std::map<std::string, std::string> marks;
  std::optional<std::string> error;  ///< Part of the message with which the kernel must fail.
  bool referenceOnly = false;        ///< Other devices may give other results.

  /// The buffer that is bound to this name. Throws if there is none.
  const Buffer& buffer(std::string_view boundName) const;
};

/// The tests in the text of one file. Throws, with the line, if it is malformed.
std::vector<TestCase> parseTests(std::string_view text, std::string_view fileName);

}  // namespace ilium::kernel_test
