#pragma once

namespace llvm {
class Value;
}

namespace ilium::codegen {

class CodeBuilder;

/// With mask registers LLVM turns `a - (c ? x : 0)` into `c ? a - x : a`, and a denormal `a` is
/// then not flushed. This gives the float `operand` hidden from that, if it may be chosen to be
/// `identity`, and else as it is.
llvm::Value* hideChoiceOf(CodeBuilder& b, llvm::Value* operand, float identity);

}  // namespace ilium::codegen
