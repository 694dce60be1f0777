#include "ir/analysis/private_memory.h"

#include <utility>

namespace ilium::ir {
namespace {

/// Cuts the kernel's text into sections, and counts the values that are used outside their own.
class KeptValues {
 public:
  explicit KeptValues(const Kernel& kernel) : sectionOf_(kernel), isKept_(kernel) {
    visit(*kernel.body);
  }

  uint64_t bytes() const { return bytes_; }

 private:
  void keep(Value value) {
    if (!std::exchange(isKept_[value], true)) bytes_ += (bitsOf(value->type) + 7) / 8;
  }

  void visit(const Node& node) {
    for (Value operand : node.operands) {
      if (!operand->has(kLeaf) && sectionOf_[operand] != section_) keep(operand);
    }
    for (Value parameter : node.parameters) keep(parameter);
    const bool isLoop = node.op == Op::Loop;
    if (isLoop || node.synchronizes()) ++section_;
    for (const Region& region : node.regions) {
      for (Value child : region) visit(*child);
    }
    sectionOf_[&node] = section_;
    for (Value result : node.results) sectionOf_[result] = section_;
    if (isLoop) ++section_;
  }

  NodeMap<uint32_t> sectionOf_;
  NodeMap<bool> isKept_;
  uint32_t section_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

uint64_t privateArrayBytes(const Kernel& kernel) {
  uint64_t bytes = 0;
  for (const Buffer& buffer : kernel.buffers) {
    if (buffer.space == Space::Private) bytes += buffer.bytes;
  }
  return bytes;
}

uint64_t keptValueBytes(const Kernel& kernel) { return KeptValues(kernel).bytes(); }

}  // namespace ilium::ir
