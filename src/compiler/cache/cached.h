// Keeps compiled variants from one process to the next, as docs/cache.md describes.
#pragma once

#include <functional>

#include "compiler/compiler.h"

namespace ilium::compiler::cache {

/// What `compile` returns, or once returned. No fault of the disk makes it fail.
Artifact cached(const il::Program& program, const il::Specialization& specialization,
                const Target& target, const Configuration& configuration,
                const std::function<Artifact()>& compile);

}  // namespace ilium::compiler::cache
