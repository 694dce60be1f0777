// Where each 32-bit value of a kernel comes from and goes to: its SSA form, component by component,
// with calls inlined. A plain move makes no new value. Types, footprints and warnings build on
// this.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "il/interface.h"
#include "il/opcodes.h"

namespace ilium::il {

/// A position in DataFlow::values.
using ValueId = uint32_t;

enum class Origin : uint8_t {
  Literal,    ///< `bits`
  Unwritten,  ///< A read of `reg` before any write to it
  Builtin,    ///< A thread's id or position, from `reg`
  Result,     ///< What `instruction` computes
  Modified,   ///< Its operand after the modifiers in `bits`
  Merge,      ///< One of its operands, by the path that was taken
  LoopMerge,  ///< Its first operand on entering a loop, and one of the others in later iterations
  Pool,       ///< Any of the stores to one array, where they are too many to tell apart
  Load,
  Store,
  Query,   ///< The size of `slot`
  Branch,  ///< A decision on its operands
};

enum Modification : uint32_t { kNegated = 1, kAbsolute = 2, kRecomputed = 4 };

/// The `bits` of a load from memory that only the kernel fills.
enum Linkage : uint32_t {
  kFromScratch = 1,
  kFromSeveral = 2,    ///< More than one store may have made its value.
  kFromElsewhere = 4,  ///< A store's address was computed in another way.
};

enum class Role : uint8_t { Value, Address, Condition };

struct Use {
  ValueId value = 0;
  Type type = Type::Data;  ///< Data means that the bits pass into the user's own value.
  Role role = Role::Value;
  uint8_t source = 0;     ///< The position among the instruction's sources.
  uint8_t component = 0;  ///< After the swizzle.
};

/// Besides a bit for each component of an o#: the value reaches memory or decides a branch.
constexpr uint8_t kReachesEffect = 0x10;

struct FlowRegister {
  RegisterFile file = RegisterFile::Temp;
  uint32_t number = 0, offset = 0;
  Location location;
};

struct FlowValue {
  Origin origin = Origin::Literal;
  uint8_t component = 0;
  uint8_t reaches = 0;  ///< Zero if the value is dead.
  bool inLoop = false;
  uint32_t bits = 0;
  std::optional<uint32_t> slot;  ///< Of a load, store or query: its place in the Interface.
  const Instruction* instruction = nullptr;
  /// Where it was read, or the `cb#[]`, `g[]` or `x#[]` of a load or store.
  std::optional<FlowRegister> reg;
  /// Addresses come first. A load of scratch memory also has the stores that it may read. Only
  /// such a load and a LoopMerge have operands that follow them.
  std::vector<Use> operands;
};

struct FlowLoop {
  Location location;
  ValueId first = 0, end = 0;  ///< The values that are made inside it.
  bool repeats = false;
  bool exits = false;
};

/// It points into its program.
struct DataFlow {
  std::vector<FlowValue> values;
  std::vector<FlowLoop> loops;
  /// False, with no values, for a kernel with too many registers and branches to follow.
  bool complete = true;
};

DataFlow dataFlowOf(const Program& program, const Interface& interface);

}  // namespace ilium::il
