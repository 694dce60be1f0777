#include <algorithm>
#include <set>
#include <utility>

#include "il/limits.h"
#include "il/opcodes.h"
#include "il/validator.h"

namespace ilium::il {
namespace {

struct CallSite {
  const Instruction* instruction = nullptr;
  uint32_t nesting = 0;
};

/// What a body costs. Once `measured`, that includes all that it calls.
struct Summary {
  std::vector<CallSite> calls;
  uint64_t instructions = 0;
  uint32_t nesting = 0;
  uint32_t callDepth = 0;
  bool measuring = false;
  bool measured = false;
};

std::string_view nameOf(Opcode opcode) { return infoOf(opcode).mnemonic(); }

Opcode closerOf(Opcode opener) {
  using enum Opcode;
  return opener == WhileLoop ? EndLoop : opener == Switch ? EndSwitch : EndIf;
}

class BlockChecker {
 public:
  explicit BlockChecker(Reporter& reporter) : reporter_(reporter) {}

  Summary check(const Body& body) {
    Summary summary{.instructions = body.size()};
    for (const Instruction& instruction : body) {
      visit(instruction);
      const auto nesting = static_cast<uint32_t>(open_.size());
      summary.nesting = std::max(summary.nesting, nesting);
      if (isCall(instruction.opcode)) summary.calls.push_back({&instruction, nesting});
    }
    while (!open_.empty()) dropUnclosed();
    return summary;
  }

 private:
  struct Block {
    const Instruction* opener = nullptr;
    Opcode closer{};
    bool hasFallback = false;  ///< An else or a default.
    bool hasArm = false;
    std::set<uint32_t> cases;
  };

  bool inside(Opcode closer) const { return std::ranges::count(open_, closer, &Block::closer) > 0; }

  void dropUnclosed() {
    const Block& block = open_.back();
    reporter_.error(block.opener->location, "this '{}' has no '{}'", nameOf(block.opener->opcode),
                    nameOf(block.closer));
    open_.pop_back();
  }

  void visit(const Instruction& instruction) {
    using enum Opcode;
    const Opcode opcode = instruction.opcode;
    const Location at = instruction.location;
    const BlockEffect effect = blockEffect(opcode);
    if (effect == BlockEffect::Divides) return divide(instruction);
    if (effect == BlockEffect::Closes) return close(instruction);

    if (!open_.empty() && open_.back().closer == EndSwitch && !open_.back().hasArm) {
      reporter_.error(at, "a switch must start with 'case' or 'default'");
      open_.back().hasArm = true;
    }
    if (effect == BlockEffect::Opens) {
      if (open_.size() == kMaxNesting) {
        reporter_.fatal(at, "blocks nest deeper than the limit of {}", kMaxNesting);
      }
      open_.push_back({&instruction, closerOf(opcode)});
    } else if (opcode == Break || opcode == BreakZ || opcode == BreakNz || opcode == BreakC) {
      if (inside(EndLoop) || inside(EndSwitch)) return;
      reporter_.error(at, "'{}' is outside every loop and switch", nameOf(opcode));
    } else if (opcode == Continue || opcode == ContinueZ || opcode == ContinueNz ||
               opcode == ContinueC) {
      if (!inside(EndLoop)) reporter_.error(at, "'{}' is outside every loop", nameOf(opcode));
    }
  }

  void divide(const Instruction& instruction) {
    using enum Opcode;
    const Opcode opcode = instruction.opcode;
    const Location at = instruction.location;
    if (open_.empty() || open_.back().closer != (opcode == Else ? EndIf : EndSwitch)) {
      return reporter_.error(at, "'{}' must stand directly inside {}", nameOf(opcode),
                             opcode == Else ? "an if" : "a switch");
    }
    Block& block = open_.back();
    block.hasArm = true;
    if (opcode == Case) {
      if (block.cases.insert(instruction.label).second) return;
      reporter_.error(at, "this switch already has case {}",
                      static_cast<int32_t>(instruction.label));
    } else if (std::exchange(block.hasFallback, true)) {
      reporter_.error(at, "the block from line {} has a second '{}'", block.opener->location.line,
                      nameOf(opcode));
    }
  }

  void close(const Instruction& instruction) {
    if (!inside(instruction.opcode)) {
      return reporter_.error(instruction.location, "'{}' has no block to close",
                             nameOf(instruction.opcode));
    }
    while (open_.back().closer != instruction.opcode) dropUnclosed();
    open_.pop_back();
  }

  Reporter& reporter_;
  std::vector<Block> open_;
};

class CallChecker {
 public:
  CallChecker(std::map<uint32_t, Summary>& functions, Reporter& reporter)
      : functions_(functions), reporter_(reporter) {}

  /// `depth` is the number of calls that led here; it bounds this recursion.
  void measure(Summary& caller, uint32_t depth) {
    if (caller.measured) return;
    caller.measuring = true;
    for (const CallSite& site : caller.calls) add(caller, site, depth);
    caller.measuring = false;
    caller.measured = true;
  }

 private:
  void add(Summary& caller, const CallSite& site, uint32_t depth) {
    const Location at = site.instruction->location;
    const uint32_t label = site.instruction->label;
    const auto found = functions_.find(label);
    if (found == functions_.end()) return reporter_.error(at, "function {} is not defined", label);
    Summary& callee = found->second;
    if (callee.measuring) {
      return reporter_.error(at, "function {} is recursive, which Ilium does not support", label);
    }
    if (depth < kMaxCallDepth) measure(callee, depth + 1);

    caller.callDepth = std::max(caller.callDepth, callee.callDepth + 1);
    caller.nesting = std::max(caller.nesting, site.nesting + 1 + callee.nesting);
    caller.instructions += callee.instructions;
    if (depth + caller.callDepth > kMaxCallDepth) {
      reporter_.fatal(at, "calls nest deeper than the limit of {}", kMaxCallDepth);
    }
    if (caller.nesting > kMaxNesting) {
      reporter_.fatal(at, "blocks and calls nest deeper than the limit of {}", kMaxNesting);
    }
    if (caller.instructions > kMaxInstructions) {
      reporter_.fatal(at,
                      "with its calls expanded, the kernel exceeds the limit of {} instructions",
                      kMaxInstructions);
    }
  }

  std::map<uint32_t, Summary>& functions_;
  Reporter& reporter_;
};

}  // namespace

void validateControlFlow(const Program& program, Reporter& reporter) {
  BlockChecker blocks(reporter);
  Summary main = blocks.check(program.main);
  std::map<uint32_t, Summary> functions;
  for (const auto& [label, body] : program.functions) functions[label] = blocks.check(body);

  CallChecker calls(functions, reporter);
  calls.measure(main, 0);
  for (auto& [label, summary] : functions) calls.measure(summary, 1);
}

}  // namespace ilium::il
