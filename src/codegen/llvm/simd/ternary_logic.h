#pragma once

namespace llvm {
class Function;
}

namespace ilium::codegen {

/// LLVM 19 gives vpternlog the wrong truth table when it folds a select into it and has to rotate
/// the operands (llvm-project issue 157929). This keeps selects from folding into bitwise merges.
void avoidMaskedTernaryLogic(llvm::Function& function);

}  // namespace ilium::codegen
