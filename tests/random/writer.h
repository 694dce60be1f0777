#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "random/plan.h"

namespace ilium::random {

/// Lines [first, second) of a kernel.
using LineRange = std::pair<size_t, size_t>;

/// A random kernel's code.
struct Listing {
  il::Program head;  ///< The declarations and literals.
  std::vector<std::string> lines;
  std::vector<uint32_t> parameters;  ///< The words of kParameterBuffer.
  /// Without any of these the kernel is still valid, ends, and has no race. They nest.
  std::vector<LineRange> removable;
  /// The instructions that were built as data, by the line that they were printed to.
  std::vector<std::pair<size_t, il::Instruction>> drawn;

  std::string text() const;
};

// The temporaries that have a fixed role.

/// Random instructions work on kDataRegisters of each Content, from r0 on.
constexpr uint32_t kDataRegisters = 4;
/// Sums up what a thread has read from tiled memory.
constexpr uint32_t kChecksum = 18;
/// Takes results that devices may disagree on, so that they spoil nothing else.
constexpr uint32_t kSink = 19;
/// r20: x is the thread's number in the launch, and y its number in its group.
/// r21: its position, as integers. r22: the same as floats, in a pixel kernel at the centre.
/// r23 (integers) and r24 (floats): positions that move as the kernel runs.
constexpr uint32_t kFirstScratch = 25;

/// Writes lines, and makes the operands that random instructions use.
class Writer {
 public:
  Writer(Dice& dice, const Plan& plan);

  Dice& dice;
  const Plan& plan;
  /// The x components of these count the iterations of the loops around the next line.
  std::vector<uint32_t> counters;

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    listing_.lines.push_back(fmt::format(format, std::forward<Args>(args)...));
  }
  void line(const il::Instruction& instruction);
  size_t position() const { return listing_.lines.size(); }
  void markRemovable(size_t from) { listing_.removable.emplace_back(from, position()); }
  Listing finish() { return std::move(listing_); }

  /// A temporary that nothing else uses.
  uint32_t scratch() { return nextScratch_++; }
  /// Such as `l7`.
  std::string literal(const il::Bits4& value);
  /// Such as `l7.x`.
  std::string integer(uint32_t value) { return literal({value, 0, 0, 0}) + ".x"; }
  /// Such as `cb3[1].y`, or a literal if that buffer is full.
  std::string parameter(uint32_t value);
  std::string floats(float x, float y);

  il::Register dataRegister(Content content);
  /// One component of a data register of integers, such as `r5.z`.
  std::string varyingInteger();
  /// An integer component that is the same for a whole group.
  std::string uniformInteger();

  // These may write lines that compute an index.

  il::Source source(il::Type type, Content content);
  il::Destination destination(const il::ResultInfo& result, Content content);

  std::array<il::ComponentWrite, 4> mask(const il::ResultInfo& result, Content content);
  il::Suffixes suffixes(const il::OpcodeInfo& info, Content content);

  /// Stores a register where the comparison will see it, if there is room.
  void trace(const il::Register& reg);
  uint32_t traceRowsLeft() const { return plan.hasTrace ? kTraceRows - traceRows_ : 0; }

 private:
  il::Register readable(Content content);
  il::Register element(il::RegisterFile file, uint32_t number, uint32_t count);
  void addModifiers(il::Source& source, il::Type type, Content content);

  Listing listing_;
  uint32_t nextScratch_ = kFirstScratch;
  uint32_t traceRows_ = 0;
};

/// What an operand of this type holds. `data` is the answer for Type::Data.
Content contentOf(il::Type type, Content data);

}  // namespace ilium::random
