// What a stretch of code might change. Where a branch depends on an uncertain value, all of that
// becomes uncertain, whichever way the interpreter went.
#pragma once

#include <map>
#include <set>

#include "devices/reference/regions.h"

namespace ilium::devices::reference {

struct Effects {
  std::map<uint32_t, Components> registers;
  std::set<Region*> regions;
  bool leavesEarly = false;  ///< A break, continue or return in it goes beyond its end.
  bool discards = false;
};

class EffectTable {
 public:
  EffectTable(const Code& code, Regions& regions) : code_(code), regions_(regions) {}

  /// Of a block or a body, and the functions that it calls.
  const Effects& of(Span span);

 private:
  void addWrites(const Step& step, Effects& effects);

  const Code& code_;
  Regions& regions_;
  std::map<uint32_t, Effects> known_;  ///< By the end of the span.
};

enum class Jump : uint8_t { None, Break, Continue, Return, Discard };

Jump jumpOf(il::Opcode opcode);

enum class BlockKind : uint8_t { If, Loop, Switch, Function };

/// Whether a jump goes no further out than a block of this kind.
bool isTarget(BlockKind kind, Jump jump);

}  // namespace ilium::devices::reference
