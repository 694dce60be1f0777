// Type inference. IL's registers are untyped, but each instruction says how it takes its operands
// and what it makes. Uses flow backwards through moves to the loads, and results forwards to the
// stores.
#pragma once

#include <map>
#include <string_view>

#include "il/data_flow.h"

namespace ilium::il {

enum class ValueType : uint8_t {
  Unknown,  ///< Only moved, or used in several ways
  Packed,   ///< Taken apart into bytes or bit fields
  Float,
  Double,
  Integer,  ///< The sign does not matter
  Signed,
  Unsigned,
  Integer64,
  Signed64,
  Unsigned64,
};

std::string_view nameOf(ValueType type);

/// What instructions do with a value, or did to make it.
struct Traits {
  enum Flag : uint32_t {
    kFloat = 1U << 0,
    kDouble = 1U << 1,
    kInteger = 1U << 2,
    kInteger64 = 1U << 3,
    kSigned = 1U << 4,
    kUnsigned = 1U << 5,
    kMostlyUnsigned = 1U << 6,  ///< From an unsigned instruction, but as a rule within int32 too
    kBitwise = 1U << 7,
    kPacked = 1U << 8,
    kByteMasked = 1U << 9,
    kShiftedRight = 1U << 10,
    kLowHalf = 1U << 11,  ///< Of a 64-bit number
    // These hints count only where no instruction decides.
    kLikelyFloat = 1U << 12,
    kLikelyInteger = 1U << 13,
    kTested = 1U << 14,
    kCopied = 1U << 15,  ///< Loaded from a slot of unknown type
    kPooled = 1U << 16,  ///< It passes through memory where it cannot be told from other values
    // How a value is moved.
    kStoredX = 1U << 17,      ///< Stored unchanged as x. The next three bits are for y, z and w.
    kChosen = 1U << 21,       ///< By a branch, a select, or an address in scratch memory
    kChosenApart = 1U << 22,  ///< By another condition than the other half of its pair
  };
  static constexpr uint32_t kClasses = kFloat | kDouble | kInteger | kInteger64;
  static constexpr uint32_t kStoredEven = kStoredX * 0b0101, kStoredOdd = kStoredX * 0b1010;
  static constexpr uint32_t kStored = kStoredEven | kStoredOdd;
  /// A slot's traits repeat from this bit on the classes that some word has alone.
  static constexpr unsigned kSoleClasses = 24;

  uint32_t flags = 0;

  bool has(uint32_t any) const { return (flags & any) != 0; }
  /// Whether instructions disagree about the type.
  bool isMixed() const { return ((flags & kClasses) & ((flags & kClasses) - 1)) != 0; }
  /// Whether a slot has words of one type beside words of another.
  bool isRecord() const { return Traits{flags >> kSoleClasses}.isMixed(); }
  /// Whether it has one type, but inference could not find which.
  bool isAmbiguous() const { return isMixed() && has(kPooled); }
  ValueType type() const;
  Traits& operator|=(Traits other) {
    flags |= other.flags;
    return *this;
  }
};

struct SlotTraits {
  Traits read;
  std::array<Traits, 4> written;  ///< By component.
  /// A constant buffer's words by their position, and by component where the index varies.
  std::map<uint64_t, Traits> words;
  std::array<Traits, 4> indexedWords;
};

class Typing {
 public:
  Typing(const Interface& interface, const DataFlow& flow);

  Traits usesOf(ValueId value) const { return uses_[value]; }
  Traits originOf(ValueId value) const { return origins_[value]; }
  const SlotTraits& slot(size_t position) const { return slots_[position]; }

  /// Whether an operand's bits may become those of its user.
  bool passesThrough(const FlowValue& user, const Use& use) const;

 private:
  void findMasks();
  bool choosesApart(ValueId id) const;
  Traits traitsOfUse(ValueId id, const Use& use) const;
  void propagateUses();
  Traits& traitsOfLoad(const FlowValue& load);
  Traits ownOrigin(const FlowValue& value);
  void propagateOrigins();
  bool typeMovedValues();

  const Interface& interface_;
  const std::vector<FlowValue>& values_;
  std::vector<Traits> uses_, origins_;
  std::vector<SlotTraits> slots_;
  /// The results of comparisons, and the values that those have been and-ed with.
  std::vector<bool> isMask_, isMasked_;
};

/// Whether the bits are a float of an everyday size.
constexpr bool isEverydayFloat(uint32_t bits) {
  const uint32_t exponent = bits >> 23 & 0xFF;
  return exponent > 127 - 40 && exponent < 127 + 40;
}

}  // namespace ilium::il
