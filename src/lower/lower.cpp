#include "lower/lower.h"

#include "lower/context.h"
#include "lower/families.h"
#include "support/float_mode.h"

namespace ilium::lower {

ir::Kernel lower(const il::Program& program, const il::Specialization& specialization,
                 const ir::Target& target) {
  const ScopedFloatMode mode(Denormals::Keep);  // For constant folding.
  const auto unoptimized = [&] {
    Context context(program, specialization);
    lowerMain(context);
    return context.build.finish();
  };
  return ir::optimize(unoptimized(), target);
}

}  // namespace ilium::lower
