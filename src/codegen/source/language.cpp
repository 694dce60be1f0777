#include "codegen/source/language.h"

#include <fmt/format.h>

#include <cmath>

#include "codegen/source/helpers.h"
#include "support/float_text.h"

namespace ilium::codegen::source {
namespace {

template <typename Float>
std::optional<Expression> decimal(Float value, std::string_view suffix) {
  if (value != 0 && !std::isnormal(value)) return std::nullopt;
  return Expression{floatText(value).append(suffix),
                    std::signbit(value) ? Binding::Unary : Binding::Primary};
}

}  // namespace

std::string Language::typeName(Scalar scalar, unsigned count) {
  constexpr std::string_view kOpenCl[] = {"bool", "uint", "float", "ulong", "double"};
  constexpr std::string_view kCuda[] = {"bool", "unsigned", "float", "unsigned long long",
                                        "double"};
  constexpr std::string_view kCudaVectors[] = {"", "uint", "float", "ulonglong", "double"};
  const auto index = static_cast<size_t>(scalar);
  namesDoubles_ |= scalar == Scalar::Double;
  if (count == 1) return std::string(pick(kOpenCl[index], kCuda[index]));
  return fmt::format("{}{}", pick(kOpenCl[index], kCudaVectors[index]), count);
}

Expression Language::vectorOf(Scalar scalar, const std::vector<Expression>& words) {
  if (words.size() == 1) return words[0];
  const std::string type = typeName(scalar, words.size());
  return {call(isCuda() ? "make_" + type : "(" + type + ")", words).text, Binding::Unary};
}

Expression Language::zeros(Scalar scalar, unsigned count) {
  if (count == 1) return constant(scalar, 0);
  const std::string type = typeName(scalar, count);
  return isCuda() ? call(type, {}) : prefix("(" + type + ")", constant(scalar, 0));
}

Expression Language::constant(Scalar scalar, uint64_t bits) {
  constexpr uint64_t kLargestDecimal = 4096;
  namesDoubles_ |= scalar == Scalar::Double;
  if (scalar == Scalar::Bool) return {bits != 0 ? "true" : "false"};
  if (isReal(scalar)) {
    const bool isWide = scalar == Scalar::Double;
    const auto number = isWide ? decimal(std::bit_cast<double>(bits), "")
                               : decimal(std::bit_cast<float>(static_cast<uint32_t>(bits)), "f");
    const Scalar integer = isWide ? Scalar::Ulong : Scalar::Uint;
    return number ? *number : reinterpret(constant(integer, bits), integer, scalar);
  }
  const std::string_view suffix = scalar == Scalar::Uint ? "u" : pick("ul", "ull");
  return {bits <= kLargestDecimal ? fmt::format("{}{}", bits, suffix)
                                  : fmt::format("0x{:X}{}", bits, suffix)};
}

Expression Language::reinterpret(const Expression& value, Scalar from, Scalar to) {
  if (from == to) return value;
  constexpr std::string_view kCasts[] = {"", "as_uint", "as_float", "as_ulong", "as_double"};
  namesDoubles_ |= to == Scalar::Double;
  return invoke(kCasts[static_cast<size_t>(to)], {value});
}

Expression Language::convert(const Expression& value, Scalar to) {
  return prefix("(" + typeName(to) + ")", value);
}

Expression Language::invoke(std::string_view function, const std::vector<Expression>& arguments) {
  called_.emplace(function);
  return call(function, arguments);
}

std::string Language::prelude() const {
  std::string text;
  if (!isCuda()) {
    text += "#pragma OPENCL FP_CONTRACT OFF\n";
    if (namesDoubles_) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    if (inlinesPtx_) text += "#define asm __asm__\n";
    text += "\n";
  }
  for (const std::string& function : called_) {
    if (const auto definition = helperDefinition(function, dialect_, inlinesPtx_))
      text += *definition + "\n";
  }
  return text;
}

}  // namespace ilium::codegen::source
