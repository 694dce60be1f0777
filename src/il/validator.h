#pragma once

#include "il/program.h"
#include "il/reporter.h"

namespace ilium::il {

/// Reports all that a back end could not run: a register in the wrong role or kind of kernel, a
/// modifier that its operand cannot take, memory that is undeclared or of the wrong kind, and what
/// validateControlFlow finds. Also warns where AMD's behaviour is in doubt.
/// After a syntax error, a block's opening or closing instruction may lack its operands.
void validate(const Program& program, Reporter& reporter);

/// Reports blocks that do not nest, jumps with no target, recursion, and nesting or expansion
/// beyond the limits.
void validateControlFlow(const Program& program, Reporter& reporter);

/// Whether the memory that an instruction's id names is declared, and of the kind that it needs.
bool hasFittingDeclaration(const Instruction& instruction, const Declarations& declarations);

}  // namespace ilium::il
