#include "codegen/llvm/simd/private_arrays.h"

namespace ilium::codegen {

void PrivateArrays::emit(const ir::Node& node) {
  const ir::Address address = node.address();
  const bool isUniform = values.shapeOf(address.x).isUniform();
  llvm::Value* index = isUniform ? values.firstInteger(address.x) : values.integers(address.x);
  llvm::Value* valid =
      b.CreateICmpULT(index, llvm::ConstantInt::get(index->getType(), address.width->bits()));
  index = b.CreateSelect(valid, index, llvm::Constant::getNullValue(index->getType()));
  const unsigned words = node.access.elementBytes / 4;
  llvm::Value* firstWord =
      b.CreateMul(index, llvm::ConstantInt::get(index->getType(), words * lanes.count));
  if (isUniform) {
    valid = lanes.splat(valid);
  } else {
    firstWord = b.CreateAdd(firstWord, lanes.steps(b.getInt32Ty(), 1));
  }

  llvm::Type* type = lanes.vectorOf(b.getInt32Ty());
  const llvm::Align alignment(4);
  for (unsigned word = 0; word < words; ++word) {
    if ((node.access.wordMask >> word & 1) == 0) continue;
    llvm::Value* base = b.at(baseOf(node.access.buffer), word * lanes.count * 4);
    llvm::Value* pointer = b.CreateGEP(b.getInt32Ty(), base, firstWord);
    const auto read = [&]() -> llvm::Value* {
      if (isUniform) return b.CreateAlignedLoad(type, pointer, alignment);
      if (patterns.savesCode()) return b.CreateMaskedGather(type, pointer, alignment);
      return scalarizer_.gatherWord(node, {base, b.CreateShl(firstWord, 2)}, 0);
    };
    if (node.op == ir::Op::Load) {
      values.define(node.results[word],
                    b.CreateSelect(valid, read(), llvm::Constant::getNullValue(type)));
      continue;
    }
    llvm::Value* written = lanes.both(lanes.active, valid);
    llvm::Value* value = values.integers(node.data()[word]);
    if (isUniform) {
      b.CreateAlignedStore(b.CreateSelect(written, value, read()), pointer, alignment);
    } else {
      b.CreateMaskedScatter(value, pointer, alignment, written);
    }
  }
}

}  // namespace ilium::codegen
