// A program laid out for stepping through: one list of instructions, with its blocks linked.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "devices/reference/value.h"
#include "il/interface.h"
#include "il/limits.h"
#include "il/opcodes.h"

namespace ilium::devices::reference {

struct Step {
  const il::Instruction* instruction = nullptr;  ///< Null for the step that ends a body.
  const il::OpcodeInfo* info = nullptr;
  il::Location location;  ///< The step that ends a body has that of the one before.
  /// For a step that opens or divides a block, the next one that divides or closes it.
  uint32_t partner = 0;
  /// The components of the destination that take a result.
  Components resultComponents = 0;
  /// For each source, the components of its register that can affect the result.
  std::array<Components, 4> componentsRead = {};
};

/// The components of its register that a source takes, if the instruction computes the components
/// `componentWise`.
Components componentsReadOf(const il::Source& source, il::SourceInfo info, unsigned componentWise);

/// Steps from `begin` up to `end`, which closes them.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

class Code {
 public:
  explicit Code(std::shared_ptr<const il::Program> program);

  const il::Program& program() const { return *program_; }
  const il::Interface& interface() const { return interface_; }
  const Step& step(uint32_t index) const { return steps_[index]; }
  size_t stepCount() const { return steps_.size(); }
  Span main() const { return main_; }
  Span function(uint32_t label) const { return functions_.at(label); }
  /// From a step that opens a block to the one that closes it.
  Span blockAt(uint32_t opener) const;

  /// A thread's o#, x#, private UAVs and r# lie in one array of this size, with o#n at n.
  uint32_t registerCount() const { return registerCount_; }
  uint32_t temp(uint32_t number) const { return temps_[number]; }
  Span indexedTemp(uint32_t number) const { return indexedTemps_.at(number); }
  Span privateUav(uint32_t id) const { return privateUavs_.at(id); }

  bool hasNarrowAccess() const { return hasNarrowAccess_; }

 private:
  Span append(const il::Body& body);
  void placeTemps(const il::Register& reg);

  std::shared_ptr<const il::Program> program_;
  il::Interface interface_;
  std::vector<Step> steps_;
  Span main_;
  std::map<uint32_t, Span> functions_;
  std::vector<uint32_t> temps_;
  std::map<uint32_t, Span> indexedTemps_, privateUavs_;
  uint32_t registerCount_ = il::kMaxOutputs;
  bool hasNarrowAccess_ = false;
};

}  // namespace ilium::devices::reference
