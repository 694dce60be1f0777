#include "devices/opencl/private_memory.h"

#include <utility>

namespace ilium::devices::opencl {
namespace {

/// Cuts the kernel's text into sections, and counts the values that are used outside their own.
class KeptValues {
 public:
  explicit KeptValues(const ir::Kernel& kernel) : sectionOf_(kernel), isKept_(kernel) {
    visit(*kernel.body);
  }

  uint64_t bytes() const { return bytes_; }

 private:
  void keep(ir::Value value) {
    if (!std::exchange(isKept_[value], true)) bytes_ += (ir::bitsOf(value->type) + 7) / 8;
  }

  void visit(const ir::Node& node) {
    for (ir::Value operand : node.operands) {
      if (!operand->has(ir::kLeaf) && sectionOf_[operand] != section_) keep(operand);
    }
    for (ir::Value parameter : node.parameters) keep(parameter);
    const bool isLoop = node.op == ir::Op::Loop;
    if (isLoop || node.synchronizes()) ++section_;
    for (const ir::Region& region : node.regions) {
      for (ir::Value child : region) visit(*child);
    }
    sectionOf_[&node] = section_;
    for (ir::Value result : node.results) sectionOf_[result] = section_;
    if (isLoop) ++section_;
  }

  ir::NodeMap<uint32_t> sectionOf_;
  ir::NodeMap<bool> isKept_;
  uint32_t section_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

uint64_t privateArrayBytes(const ir::Kernel& kernel) {
  uint64_t bytes = 0;
  for (const ir::Buffer& buffer : kernel.buffers) {
    if (buffer.space == ir::Space::Private) bytes += buffer.bytes;
  }
  return bytes;
}

uint64_t keptValueBytes(const ir::Kernel& kernel) { return KeptValues(kernel).bytes(); }

}  // namespace ilium::devices::opencl
