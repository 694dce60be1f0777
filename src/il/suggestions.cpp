#include "il/suggestions.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/text.h"

namespace ilium::il {
namespace {

constexpr std::string_view kSwapped = "with its sources swapped";
constexpr std::string_view kNegatedSource = "with '_neg(xyzw)' on its source";

constexpr Equivalent kEquivalents[] = {
    {"gt fgt", "lt", kSwapped},
    {"le fle", "ge", kSwapped},
    {"igt", "ilt", kSwapped},
    {"ile", "ige", kSwapped},
    {"ugt", "ult", kSwapped},
    {"ule", "uge", kSwapped},
    {"dgt", "dlt", kSwapped},
    {"dle", "dge", kSwapped},
    {"i64gt", "i64lt", kSwapped},
    {"i64le", "i64ge", kSwapped},
    {"u64gt", "u64lt", kSwapped},
    {"u64le", "u64ge", kSwapped},
    {"ueq", "ieq"},
    {"une ineq", "ine"},
    {"neq", "ne"},
    {"neg fneg negate", "mov", kNegatedSource},
    {"ineg", "inegate"},
    {"iabs", "imax", "of the value and the value with '_neg(xyzw)'"},
    {"dsub", "dadd", "with '_neg(y)' on its second source"},
    {"dneg", "dmov", "with '_neg(y)' on its source"},
    {"dabs", "dmov", "with '_abs' on its source"},
    {"dfma", "dmad"},
    {"idiv sdiv", "udiv", "on the magnitudes, and then set the sign"},
    {"imod irem srem", "umod", "on the magnitudes, and then set the sign"},
    {"urem", "umod"},
    {"rem fmod", "mod"},
    {"usub", "isub"},
    {"or uor", "ior"},
    {"xor uxor", "ixor"},
    {"not unot", "inot"},
    {"uand", "iand"},
    {"shl ushl lsl", "ishl"},
    {"shr lsr", "ushr", "to shift in zeros, or 'ishr' to keep the sign"},
    {"sar asr", "ishr"},
    {"rol ror rotl rotr rotate", "bitalign", "with the value as both of its first sources"},
    {"popc popcnt popcount countbits", "icbits"},
    {"clz", "ffb_hi"},
    {"ctz", "ffb_lo"},
    {"floor round_ni", "flr"},
    {"ceil round_pi", "round_plusinf"},
    {"trunc", "round_z"},
    {"round rint round_ne", "round_nearest"},
    {"frac fract", "frc"},
    {"sign", "sgn"},
    {"lerp mix", "lrp"},
    {"dot", "dp4", "for four components, or 'dp3' or 'dp2'"},
    {"cross", "crs"},
    {"rsqrt", "rsq_vec"},
    {"exp2", "exp_vec"},
    {"log2", "log_vec"},
    {"sat saturate", "mov", "with '_sat'"},
    {"sel select movc", "cmov_logical"},
    {"f2i", "ftoi"},
    {"f2u", "ftou"},
    {"i2f", "itof"},
    {"u2f", "utof"},
    {"ftod", "f2d"},
    {"dtof", "d2f"},
    {"if if_nz", "if_logicalnz"},
    {"if_z", "if_logicalz"},
    {"while for do", "whileloop"},
    {"endwhile endfor", "endloop"},
    {"jmp jump goto bra br", "break_logicalnz", "in a loop, or 'if_logicalnz'; IL has no jumps"},
    {"return", "ret"},
    {"barrier sync syncthreads", "fence", "with '_threads_lds'"},
    {"tex texld", "sample", "with '_resource(0)_sampler(0)'"},
};

struct Lookalike {
  std::string_view character, name;
  char plain;
};

constexpr Lookalike kLookalikes[] = {
    {"\u2010", "hyphen (U+2010)", '-'},
    {"\u2011", "non-breaking hyphen (U+2011)", '-'},
    {"\u2012", "figure dash (U+2012)", '-'},
    {"\u2013", "en dash (U+2013)", '-'},
    {"\u2014", "em dash (U+2014)", '-'},
    {"\u2212", "minus sign (U+2212)", '-'},
    {"\u2018", "left single quote (U+2018)", '\''},
    {"\u2019", "right single quote (U+2019)", '\''},
    {"\u201C", "left double quote (U+201C)", '"'},
    {"\u201D", "right double quote (U+201D)", '"'},
    {"\u201E", "low double quote (U+201E)", '"'},
    {"\u00D7", "multiplication sign (U+00D7)", 'x'},
    {"\uFF08", "full-width parenthesis (U+FF08)", '('},
    {"\uFF09", "full-width parenthesis (U+FF09)", ')'},
    {"\uFF0C", "full-width comma (U+FF0C)", ','},
    {"\uFF1B", "full-width semicolon (U+FF1B)", ';'},
};

/// Insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view closest(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lowerCase(word);
  std::string_view best;
  // Among equally near names, a slip is likelier to keep the start of the word.
  std::pair<size_t, ptrdiff_t> bestScore = {std::clamp<size_t>(word.size() / 3, 1, 3), 1};
  for (const std::string_view candidate : candidates) {
    const std::string name = lowerCase(candidate);
    const std::pair score = {editDistance(wanted, name),
                             wanted.begin() - std::ranges::mismatch(wanted, name).in1};
    if (score < bestScore && score.first < word.size()) {
      bestScore = score;
      best = candidate;
    }
  }
  return best;
}

const Equivalent* findEquivalent(std::string_view word) {
  for (const Equivalent& equivalent : kEquivalents) {
    if (std::ranges::count(split(equivalent.names, " "), word) > 0) return &equivalent;
  }
  return nullptr;
}

std::string describeLookalike(std::string_view text) {
  for (const auto& [character, name, plain] : kLookalikes) {
    if (text.find(character) == std::string_view::npos) continue;
    return fmt::format("'{}' is a typographic {}; type the plain character {} in its place",
                       character, name, plain);
  }
  return {};
}

std::string didYouMean(std::string_view name, std::string_view prefix) {
  return name.empty() ? "" : fmt::format("; did you mean '{}{}'?", prefix, name);
}

}  // namespace ilium::il
