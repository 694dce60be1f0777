#include "lower/lower.h"

#include "lower/context.h"
#include "lower/families.h"

namespace ilium::lower {

ir::Kernel lower(const il::Program& program, const il::Specialization& specialization,
                 const ir::Workarounds& workarounds) {
  Context context(program, specialization);
  context.build.signature().workarounds = workarounds;
  lowerMain(context);
  return context.build.finish();
}

}  // namespace ilium::lower
