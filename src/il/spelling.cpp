#include "il/spelling.h"
#include "il/opcodes.h"

namespace ilium::il {
namespace {

constexpr RegisterSpelling kRegisters[] = {
    {"r", RegisterFile::Temp, true},
    {"l", RegisterFile::Literal, true},
    {"cb", RegisterFile::Constant, true, true},
    {"icb", RegisterFile::ImmediateConstant, false, true},
    {"x", RegisterFile::Indexed, true, true},
    {"g", RegisterFile::Global, false, true},
    {"v", RegisterFile::Input, true},
    {"vWinCoord", RegisterFile::WindowCoord},
    {"vObjIndex", RegisterFile::ObjectIndex},
    {"o", RegisterFile::Output, true},
    {"sr", RegisterFile::Shared, true},
    {"mem", RegisterFile::Memory},
    {"vAbsTid", RegisterFile::AbsoluteId},
    {"vTidInGrp", RegisterFile::IdInGroup},
    {"vThreadGrpId", RegisterFile::GroupId},
    {"vAbsTidFlat", RegisterFile::AbsoluteIdFlat},
    {"vTidInGrpFlat", RegisterFile::IdInGroupFlat},
    {"vThreadGrpIdFlat", RegisterFile::GroupIdFlat},
    {"Tmr", RegisterFile::Timer},
    {"vaTid", RegisterFile::AbsoluteIdFlat},
    {"vTid", RegisterFile::IdInGroupFlat},
    {"vTGroupid", RegisterFile::GroupIdFlat},
};

}  // namespace

std::span<const RegisterSpelling> registerSpellings() { return kRegisters; }

const RegisterSpelling& spellingOf(RegisterFile file) {
  return kRegisters[static_cast<size_t>(file)];
}

std::string registerName(RegisterFile file, uint32_t number) {
  const RegisterSpelling& spelling = spellingOf(file);
  const bool showsNumber =
      spelling.numbered || file == RegisterFile::WindowCoord || file == RegisterFile::ObjectIndex;
  return std::string(spelling.name) + (showsNumber ? std::to_string(number) : "");
}

Suffixes defaultSuffixes(Opcode opcode) {
  Suffixes suffixes;
  suffixes.accessBytes = infoOf(opcode).accessBytes;
  if (opcode == Opcode::DDiv) suffixes.zeroOp = ZeroOp::Infinity;
  return suffixes;
}

}  // namespace ilium::il
