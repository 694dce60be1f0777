#include "il/opcodes.h"

#include <initializer_list>

namespace ilium::il {
namespace {
// The short names that opcodes.def uses stay in here.
namespace table {

// The words of opcodes.def.

constexpr SourceInfo F{Type::Float}, Fx{Type::Float, 0x1}, Fz{Type::Float, 0x4},
    Fw{Type::Float, 0x8}, Fxy{Type::Float, 0x3}, Fyz{Type::Float, 0x6}, Fyw{Type::Float, 0xA},
    Fxyz{Type::Float, 0x7}, Fxyw{Type::Float, 0xB}, F4{Type::Float, 0xF};
constexpr SourceInfo D{Type::Data}, Dx{Type::Data, 0x1}, D4{Type::Data, 0xF};
constexpr SourceInfo I{Type::Int}, Ix{Type::Int, 0x1}, Ixy{Type::Int, 0x3}, Ixyz{Type::Int, 0x7};
constexpr SourceInfo B{Type::Bits}, Bx{Type::Bits, 0x1}, B4{Type::Bits, 0xF};
constexpr SourceInfo Q{Type::Double, 0x3}, L{Type::Int64, 0x3};

constexpr ResultInfo broadcast(SourceInfo of) { return {of.type, Shape::Broadcast}; }
constexpr ResultInfo vector(SourceInfo of, uint8_t components = 0xF) {
  return {of.type, Shape::Vector, components};
}
constexpr ResultInfo none{}, mem{Type::None, Shape::StoreMask}, old = broadcast(I);

constexpr ResultInfo resultOf(ResultInfo result) { return result; }
constexpr ResultInfo resultOf(SourceInfo like) {
  return {like.type, like.isComponentWise() ? Shape::ComponentWise : Shape::Pair};
}

using enum Addressing;
using enum AtomicOp;
using Access::Load, Access::Store;
using Space::Gds, Space::Lds, Space::Resource, Space::Srv, Space::Uav;

// A trait is a row that holds only what it adds.
using Trait = OpcodeInfo;

constexpr Trait allow(uint32_t suffixes) { return {.suffixes = suffixes}; }
constexpr Trait need(uint32_t suffixes) {
  return {.suffixes = suffixes, .requiredSuffixes = suffixes};
}
constexpr Trait narrow(uint8_t bytes, bool signExtends = false) {
  return {.accessBytes = bytes, .signExtends = signExtends};
}
constexpr Trait accesses(Space space, Access access, Addressing addressing, uint32_t suffixes) {
  return {.suffixes = suffixes | kId,
          .requiredSuffixes = kId,
          .space = space,
          .access = access,
          .addressing = addressing};
}
constexpr Trait loads(Space space, Addressing addressing = Declared) {
  return accesses(space, Load, addressing, kCacheHint);
}
constexpr Trait stores(Space space, Addressing addressing = Declared) {
  return accesses(space, Store, addressing, kCacheHint);
}
constexpr Trait owned(Access access) {
  return {.suffixes = kLdsSharing, .space = Space::ThreadLds, .access = access};
}
constexpr Trait atomic(Space space, AtomicOp op) {
  Trait trait = accesses(space, Access::Update, Declared, space == Uav ? kArena | kIndexedId : 0);
  trait.atomic = op;
  if (op == CompareExchange) {
    trait.comparandSource = space == Uav ? 2 : 1;
    trait.replacementSource = space == Uav ? 1 : 2;
  }
  return trait;
}

constexpr Trait approximate{.approximate = true}, label{.hasLabel = true};
constexpr Trait queries = accesses(Resource, Access::Query, Declared, kIndexedId);
constexpr Trait counts = accesses(Space::AppendCounter, Access::Update, Declared, 0);
constexpr Trait fillsSharedRegisters{.space = Space::SharedRegisters, .access = Store};
constexpr Trait sampled{.suffixes = kId | kSampler | kCoordinateType | kTexelOffset | kIndexedId,
                        .requiredSuffixes = kId | kSampler,
                        .space = Resource,
                        .access = Load};

constexpr OpcodeInfo withTraits(OpcodeInfo row, std::initializer_list<Trait> traits) {
  for (const Trait& trait : traits) {
    row.suffixes |= trait.suffixes;
    row.requiredSuffixes |= trait.requiredSuffixes;
    row.approximate |= trait.approximate;
    row.hasLabel |= trait.hasLabel;
    row.signExtends |= trait.signExtends;
    if (trait.accessBytes != 4) row.accessBytes = trait.accessBytes;
    if (trait.space == Space::None) continue;
    row.space = trait.space;
    row.access = trait.access;
    row.addressing = trait.addressing;
    row.atomic = trait.atomic;
    row.comparandSource = trait.comparandSource;
    row.replacementSource = trait.replacementSource;
  }
  const Type type = row.result.type;
  if (type == Type::Float || type == Type::Double || type == Type::Data) {
    row.suffixes |= kScale | kSaturate;
  }
  if (type != Type::None || row.sourceCount() > 0) row.suffixes |= kPrecise;
  if (row.allows(kIndexedId)) row.suffixes |= kResourceType;
  return row;
}

#define UNPACK(...) __VA_ARGS__
constexpr OpcodeInfo kOpcodes[] = {
#define OP(name, spellings, family, result, sources, meaning, ...)                            \
  withTraits(                                                                                 \
      {Opcode::name, spellings, Family::family, resultOf(result), {UNPACK sources}, meaning}, \
      {__VA_ARGS__}),
#include "il/opcodes.def"
};
#undef UNPACK

constexpr RefusedGroup kRefused[] = {
    {"a graphics-only instruction (geometry and tessellation)",
     "emit cut emitthencut emit_stream cut_stream emitcut_stream hs_cp_phase hs_fork_phase "
     "hs_join_phase endphase dcl_input_primitive dcl_output_topology dcl_max_output_vertex_count "
     "dcl_stream dcl_vprim dcl_num_icp dcl_num_ocp dcl_num_instance dcl_ts_domain "
     "dcl_ts_partition dcl_ts_output_primitive dcl_max_tessfactor"},
    {"a graphics-only instruction (rasterisation)",
     "dsx dsy fwidth eval_centroid eval_sample_index eval_snapped sample_c sample_c_b sample_c_g "
     "sample_c_l sample_c_lz fetch4c fetch4poc sampleinfo samplepos load_fptr lod colorclamp "
     "dcl_odepth"},
    {"a graphics-only instruction (the Direct3D 9 model)",
     "texld texldb texldd texldms texweight project def defb dcldef dclarray dclpin dclpp dclpt "
     "dclv dclvout initv memexport memimport scatter dcl_persistent loop ifnz callnz mova"},
    {"a graphics-only instruction (a noise function that AMD did not publish)", "noise"},
    {"a graphics-only instruction (virtual calls)",
     "dcl_function_body dcl_function_table dcl_interface_ptr fcall"},
    {"an instruction of later cards, whose meaning AMD did not publish",
     "ldexp frexp_exp frexp_mant dtoi dtou itod utod min3 med3 max3 class div_scale div_fmas "
     "div_fixup cu_id wave_id"},
};

}  // namespace table

using table::kOpcodes, table::kRefused;

}  // namespace

std::span<const OpcodeInfo> allOpcodes() { return kOpcodes; }

const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

BlockEffect blockEffect(Opcode opcode) {
  switch (opcode) {
    case Opcode::IfZ:
    case Opcode::IfNz:
    case Opcode::IfC:
    case Opcode::WhileLoop:
    case Opcode::Switch: return BlockEffect::Opens;
    case Opcode::Else:
    case Opcode::Case:
    case Opcode::Default: return BlockEffect::Divides;
    case Opcode::EndIf:
    case Opcode::EndLoop:
    case Opcode::EndSwitch: return BlockEffect::Closes;
    default: return BlockEffect::None;
  }
}

std::span<const RefusedGroup> refusedOpcodes() { return kRefused; }

}  // namespace ilium::il
