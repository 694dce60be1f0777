// SimdMemory: each thread's own arrays. One word of all lanes lies together, so an index that is
// the same for all lanes makes a plain vector access.
#include "codegen/llvm/cpu/simd_memory.h"

namespace ilium::codegen {

void SimdMemory::accessPrivate(const ir::Node& node) {
  const ir::Address address = node.address();
  const bool isUniform = emitter_.shapeOf(address.x).isUniform();
  llvm::Value* index = isUniform ? emitter_.firstInteger(address.x) : emitter_.integers(address.x);
  llvm::Value* valid =
      b.CreateICmpULT(index, llvm::ConstantInt::get(index->getType(), address.width->immediate));
  index = b.CreateSelect(valid, index, llvm::Constant::getNullValue(index->getType()));
  const unsigned words = node.access.elementBytes / 4;
  llvm::Value* firstWord =
      b.CreateMul(index, llvm::ConstantInt::get(index->getType(), words * lanes_));
  if (isUniform) {
    valid = emitter_.splat(valid);
  } else {
    firstWord = b.CreateAdd(firstWord, emitter_.steps(b.getInt32Ty(), 1));
  }

  llvm::Type* type = emitter_.vectorOf(b.getInt32Ty());
  const llvm::Align alignment(4);
  for (unsigned word = 0; word < words; ++word) {
    if ((node.access.wordMask >> word & 1) == 0) continue;
    llvm::Value* base = at(places_.baseOf(node.access.buffer), word * lanes_ * 4);
    llvm::Value* pointer = b.CreateGEP(b.getInt32Ty(), base, firstWord);
    const auto read = [&]() -> llvm::Value* {
      if (isUniform) return b.CreateAlignedLoad(type, pointer, alignment);
      if (savesCode_) return b.CreateMaskedGather(type, pointer, alignment);
      return gatherWord(node, {base, b.CreateShl(firstWord, 2)}, 0);
    };
    if (node.op == ir::Op::Load) {
      emitter_.define(node.results[word],
                      b.CreateSelect(valid, read(), llvm::Constant::getNullValue(type)));
      continue;
    }
    llvm::Value* written = emitter_.both(emitter_.mask(), valid);
    llvm::Value* value = emitter_.integers(node.data()[word]);
    if (isUniform) {
      b.CreateAlignedStore(b.CreateSelect(written, value, read()), pointer, alignment);
    } else {
      b.CreateMaskedScatter(value, pointer, alignment, written);
    }
  }
}

}  // namespace ilium::codegen
