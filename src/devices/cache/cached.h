// Keeps compiled variants from one process to the next, as docs/cache.md describes.
#pragma once

#include <functional>
#include <tuple>

#include "codegen/argument_layout.h"
#include "il/interface.h"
#include "ir/analysis/image_reads.h"
#include "ir/analysis/workload.h"
#include "support/bytes.h"

namespace ilium {

ILIUM_FIELDS(codegen::ArgumentLayout, addresses, words, bytes);

template <>
inline constexpr bool kIsStoredWhole<ir::Workload> = true;
template <>
inline constexpr bool kIsStoredWhole<ir::ImageReads> = true;

}  // namespace ilium

namespace ilium::devices::cache {

/// Calls `restore` with the entry for this variant. If there is none or that throws, it calls
/// `compile` and keeps what that writes. No fault of the disk makes it fail.
void restoreOrCompile(const il::Program& program, const il::Specialization& specialization,
                      std::string_view target, const std::function<void(ByteReader&)>& restore,
                      const std::function<void(ByteWriter&)>& compile);

/// What `compile` returns, or once returned. `target` is a tuple of a name for the kind of code and
/// of everything else that the result depends on.
template <typename Target, typename Compile>
auto cached(const il::Program& program, const il::Specialization& specialization,
            const Target& target, const Compile& compile) {
  ByteWriter targetBytes;
  std::apply(std::ref(targetBytes), target);
  decltype(compile()) result;
  restoreOrCompile(
      program, specialization, targetBytes.bytes(),
      [&](ByteReader& entry) { result = entry.read<decltype(result)>(); },
      [&](ByteWriter& entry) { entry(result = compile()); });
  return result;
}

}  // namespace ilium::devices::cache
