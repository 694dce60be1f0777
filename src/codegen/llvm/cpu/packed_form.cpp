#include "codegen/llvm/cpu/packed_form.h"

#include <algorithm>

#include "ir/patterns.h"

namespace ilium::codegen {
namespace {

/// Each store emits its own copy of all that it depends on, so both one and all have a bound.
constexpr size_t kMaxVisits = 512;
constexpr size_t kMaxVisitsInAll = 65536;

ir::Values operandsAt(const ir::Values& words, size_t number) {
  ir::Values operands;
  for (ir::Value word : words) operands.push_back(word->operands[number]);
  return operands;
}

}  // namespace

bool PackedForm::areUniform(const ir::Values& words) const {
  return std::ranges::all_of(words,
                             [&](ir::Value word) { return emitter_.shapeOf(word).isUniform(); });
}

bool PackedForm::areOneLoad(const ir::Values& words) const {
  return words[0]->op == ir::Op::Result && loads_.contains(words[0]->owner) &&
         std::ranges::equal(words, words[0]->owner->results);
}

bool PackedForm::isPackable(const ir::Values& words) {
  if (areUniform(words) || areOneLoad(words)) return true;
  if (const auto known = packable_.find(words); known != packable_.end()) return known->second;
  if (++visits_ > kMaxVisits || ++allVisits_ > kMaxVisitsInAll) return false;
  const ir::Node& model = *words[0];
  bool packable = model.has(ir::kPure) && std::ranges::all_of(words, [&](ir::Value word) {
                    return word->op == model.op && word->immediate == model.immediate &&
                           word->operands.back()->type == model.operands.back()->type;
                  });
  // A change of width would change how many words fill a piece.
  packable = packable && (model.has(ir::kComparison) || model.operands.back()->type == model.type);
  for (size_t number = 0; packable && number < model.operands.size(); ++number) {
    packable = isPackable(operandsAt(words, number));
  }
  return packable_[words] = packable;
}

Vectors PackedForm::emitOperation(const ir::Values& words, unsigned length) {
  const ir::Node& model = *words[0];
  std::vector<std::pair<Vectors, bool>> operands;
  for (size_t number = 0; number < model.operands.size(); ++number) {
    const ir::Values operand = operandsAt(words, number);
    const auto isFlushed = [](ir::Value word) {
      return word->type == ir::Type::B64 || ir::isFlushed(word);
    };
    operands.emplace_back(emit(operand, length), std::ranges::all_of(operand, isFlushed));
  }
  Vectors pieces;
  for (size_t piece = 0; piece < operands[0].first.size(); ++piece) {
    llvm::SmallVector<Arithmetic::Operand, 3> inputs;
    for (const auto& [vectors, isFlushed] : operands) inputs.push_back({vectors[piece], isFlushed});
    pieces.push_back(emitter_.arithmetic.emit(model, inputs));
  }
  return pieces;
}

const Vectors& PackedForm::emit(const ir::Values& words, unsigned length) {
  if (const auto known = emitted_.find(words); known != emitted_.end()) return known->second;
  LlvmBuilder& b = emitter_.b;
  if (areOneLoad(words)) return emitted_[words] = regroup(b, loads_.at(words[0]->owner), length);
  if (!areUniform(words)) return emitted_[words] = emitOperation(words, length);

  llvm::Value* element = llvm::PoisonValue::get(
      llvm::FixedVectorType::get(b.getIntNTy(ir::bitsOf(words[0]->type)), words.size()));
  for (size_t number = 0; number < words.size(); ++number) {
    element = b.CreateInsertElement(element, emitter_.firstInteger(words[number]), number);
  }
  llvm::Value* piece = join(b, Vectors(length / words.size(), element));
  return emitted_[words] = Vectors(emitter_.lanes * words.size() / length, piece);
}

Vectors PackedForm::piecesOf(std::span<const ir::Value> words, unsigned length) {
  const ir::Values wanted(words.begin(), words.end());
  packable_.clear();
  visits_ = 0;
  if (wanted.size() == 1 || !isPackable(wanted)) return {};
  emitted_.clear();  // What an earlier store emitted may not dominate this one.
  return emit(wanted, length);
}

}  // namespace ilium::codegen
