#include "il/keywords.h"

#include <unordered_map>
#include <vector>

#include "il/spelling.h"
#include "il/suggestions.h"
#include "support/text.h"

namespace ilium::il {
namespace {

constexpr std::pair<Directive, std::string_view> kDirectives[] = {
    {Directive::PixelVersion, "il_ps"},
    {Directive::ComputeVersion, "il_cs"},
    {Directive::GraphicsVersion, "il_vs il_gs il_hs il_ds"},
    {Directive::End, "end"},
    {Directive::EndMain, "endmain"},
    {Directive::Function, "func"},
    {Directive::EndFunction, "endfunc"},
    {Directive::MacroDefinition, "mdef"},
    {Directive::MacroEnd, "mend"},
    {Directive::MacroCall, "mcall"},
    {Directive::Transpose, "transpose"},
    {Directive::Determinant, "det"},
    {Directive::MatrixProduct, "mmul"},
    {Directive::Literal, "dcl_literal"},
    {Directive::ConstantBuffer, "dcl_cb"},
    {Directive::IndexedTemp, "dcl_indexed_temp_array"},
    {Directive::Input, "dcl_input"},
    {Directive::Interpolator, "dclpi"},
    {Directive::Output, "dcl_output"},
    {Directive::Resource, "dcl_resource"},
    {Directive::GroupSize, "dcl_num_thread_per_group dcl_num_thread_per_blk"},
    {Directive::MaxGroupThreads, "dcl_max_thread_per_group"},
    {Directive::GridSize, "dcl_total_num_thread_group"},
    {Directive::SharedRegisters, "dcl_shared_temp"},
    {Directive::LdsPerThread, "dcl_lds_size_per_thread"},
    {Directive::LdsSharingMode, "dcl_lds_sharing_mode"},
    {Directive::Lds, "dcl_lds"},
    {Directive::StructLds, "dcl_struct_lds"},
    {Directive::Gds, "dcl_gds"},
    {Directive::StructGds, "dcl_struct_gds"},
    {Directive::RawUav, "dcl_raw_uav"},
    {Directive::StructUav, "dcl_struct_uav"},
    {Directive::TypedUav, "dcl_uav"},
    {Directive::ArenaUav, "dcl_arena_uav"},
    {Directive::TypelessUav, "dcl_typeless_uav"},
    {Directive::RawSrv, "dcl_raw_srv"},
    {Directive::StructSrv, "dcl_struct_srv"},
    {Directive::GlobalFlags, "dcl_global_flags"},
};

struct Dictionary {
  std::unordered_map<std::string_view, Keyword> keywords;
  std::vector<std::string_view> accepted;

  Dictionary() {
    for (const OpcodeInfo& info : allOpcodes()) add(info.spellings, {.opcode = info.opcode});
    for (const auto& [directive, spellings] : kDirectives) add(spellings, {.directive = directive});
    for (const RefusedGroup& group : refusedOpcodes())
      add(group.spellings, {.refusal = group.reason});
  }

  void add(std::string_view spellings, Keyword keyword) {
    for (const std::string_view spelling : split(spellings, " ")) {
      keyword.spelling = spelling;
      keywords.emplace(spelling, keyword);
      if (keyword.refusal.empty()) accepted.push_back(spelling);
    }
  }
};

const Dictionary& dictionary() {
  // Never destroyed: a host may still be compiling on another thread as it exits.
  static const auto* const instance = new Dictionary;
  return *instance;
}

/// The first keyword that `find` gives for the word, or for the word less some trailing suffixes.
template <typename Find>
const Keyword* withoutSuffixes(std::string_view word, Find find) {
  for (size_t length = word.size(); length != std::string_view::npos && length > 0;
       length = word.rfind('_', length - 1)) {
    if (const Keyword* keyword = find(word.substr(0, length))) return keyword;
  }
  return nullptr;
}

bool takesNoOperand(const Keyword& keyword) {
  if (!keyword.opcode) {
    return keyword.directive == Directive::EndMain || keyword.directive == Directive::EndFunction ||
           keyword.directive == Directive::MacroEnd;
  }
  const OpcodeInfo& info = infoOf(*keyword.opcode);
  return info.family == Family::Control && info.sourceCount() == 0 && !info.hasLabel;
}

}  // namespace

const Keyword* findKeyword(std::string_view spelling) {
  const auto& keywords = dictionary().keywords;
  const auto found = keywords.find(spelling);
  return found == keywords.end() ? nullptr : &found->second;
}

const Keyword* matchKeyword(std::string_view word) {
  const Keyword* whole = withoutSuffixes(word, findKeyword);
  const size_t matched = whole ? whole->spelling.size() : 0;
  if (matched == word.size() || (whole && !takesNoOperand(*whole))) return whole;
  // C string literals that lack a line end run together, as in "endifmov".
  for (size_t length = word.size() - 1; length > matched; --length) {
    const Keyword* first = findKeyword(word.substr(0, length));
    if (first && takesNoOperand(*first) && withoutSuffixes(word.substr(length), findKeyword)) {
      return first;
    }
  }
  return whole;
}

const Keyword* guessKeyword(std::string_view word) {
  return withoutSuffixes(word, [](std::string_view start) {
    return findKeyword(closest(start, dictionary().accepted));
  });
}

}  // namespace ilium::il
