#include "il/spelling.h"

namespace ilium::il {
namespace {

using enum RegisterFile;

constexpr RegisterSpelling kRegisters[] = {
    {"r", Temp, true},
    {"l", Literal, true},
    {"cb", Constant, true, true},
    {"icb", ImmediateConstant, false, true},
    {"x", Indexed, true, true},
    {"g", Global, false, true},
    {"v", Input, true},
    {"vWinCoord", WindowCoord},
    {"vObjIndex", ObjectIndex},
    {"o", Output, true},
    {"sr", Shared, true},
    {"mem", Memory},
    {"vAbsTid", AbsoluteId},
    {"vTidInGrp", IdInGroup},
    {"vThreadGrpId", GroupId},
    {"vAbsTidFlat", AbsoluteIdFlat},
    {"vTidInGrpFlat", IdInGroupFlat},
    {"vThreadGrpIdFlat", GroupIdFlat},
    {"Tmr", Timer},
    {"vaTid", AbsoluteIdFlat},
    {"vTid", IdInGroupFlat},
    {"vTGroupid", GroupIdFlat},
};

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  return result;
}

std::vector<std::string_view> splitAtBlanks(std::string_view words) {
  std::vector<std::string_view> result;
  for (size_t start = 0; start < words.size(); start += result.back().size() + 1) {
    result.push_back(words.substr(start, words.find(' ', start) - start));
  }
  return result;
}

std::span<const RegisterSpelling> registerSpellings() { return kRegisters; }

const RegisterSpelling& spellingOf(RegisterFile file) {
  return kRegisters[static_cast<size_t>(file)];
}

std::string registerName(RegisterFile file, uint32_t number) {
  const RegisterSpelling& spelling = spellingOf(file);
  const bool showsNumber = spelling.numbered || file == WindowCoord || file == ObjectIndex;
  return std::string(spelling.name) + (showsNumber ? std::to_string(number) : "");
}

}  // namespace ilium::il
