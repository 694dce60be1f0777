#include "devices/cache/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/build_id.h"
#include "support/bytes.h"

namespace ilium {

template <>
struct Fields<il::Location> {
  static void visit(const il::Location& /*location*/, ByteWriter& /*writer*/) {}
};

ILIUM_FIELDS(il::IndexRegister, file, number, lane);
ILIUM_FIELDS(il::Register, file, number, index, offset, location, bufferIndex);
ILIUM_FIELDS(il::Source, reg, swizzle, invert, bias, timesTwo, sign, divideByLane, absolute,
             negate);
ILIUM_FIELDS(il::Destination, reg, mask);
ILIUM_FIELDS(il::Suffixes, scaleLog2, saturate, ieee, precise, zeroOp, relation, compareValue,
             normalizedLanes, normalize, id, sampler, normalized, texelOffset, channel,
             integerResult, uav, arena, accessBytes, resourceType, ldsOffset, ldsSharing,
             neighborExchange, fence);
ILIUM_FIELDS(il::Instruction, opcode, suffixes, destination, sources, label, location);
ILIUM_FIELDS(il::BufferDeclaration, kind, stride, bytes, dimensions);
ILIUM_FIELDS(il::Declarations, constantBuffers, indexedTemps, immediateConstants, resources, uavs,
             srvs, lds, gds, outputs, sharedRegisters, groupSize, maxGroupThreads, gridSize,
             ldsWordsPerThread, ldsSharing, windowCoord, positionInputs);
ILIUM_FIELDS(il::Specialization, slots, samplers, groupSize, interpolatedInputs, math);

}  // namespace ilium

namespace ilium::devices::cache {

std::string keyOf(const il::Program& program, const il::Specialization& specialization,
                  std::string_view target) {
  const auto& [fileName, kind, declarations, literals, main, functions] = program;
  ByteWriter all;
  all(buildId(), target, specialization, kind, declarations, literals, main, functions);
  const XXH128_hash_t digest = XXH3_128bits(all.bytes().data(), all.bytes().size());
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

}  // namespace ilium::devices::cache
