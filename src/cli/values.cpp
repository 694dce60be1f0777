#include "cli/values.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace ilium::cli {
namespace {

using il::Encoding;

using binding::Number;

template <typename T>
std::optional<Number> withType(std::optional<T> value, Scalar type) {
  if (!value) return std::nullopt;
  Number number = {.stated = type};
  std::memcpy(&number.bits, &*value, sizeof(T));
  return number;
}

std::optional<Number> parseNumber(std::string_view text, unsigned hexadecimalBits) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.starts_with("0x")) {
    return hexadecimalBits == 64
               ? withType(parseWhole<uint64_t>(text.substr(2), 16), {Encoding::Uint, 64})
               : withType(parseWhole<uint32_t>(text.substr(2), 16), binding::kUint32);
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto real = parseWhole<double>(text)) {
    Number number = {.value = *real, .nearestFloat = parseWhole<float>(text)};
    if (const auto whole = parseWhole<uint64_t>(text)) number.value = *whole;
    if (const auto whole = parseWhole<int64_t>(text); whole && *whole != 0) number.value = *whole;
    return number;
  }
  const std::string_view digits = text.substr(0, text.size() - 1);
  if (text.ends_with('f')) return withType(parseWhole<float>(digits), binding::kFloat32);
  if (text.ends_with('d')) return withType(parseWhole<double>(digits), binding::kFloat64);
  if (text.ends_with('i')) return withType(parseWhole<int32_t>(digits), binding::kInt32);
  if (text.ends_with('u')) return withType(parseWhole<uint32_t>(digits), binding::kUint32);
  return std::nullopt;
}

}  // namespace

std::array<uint32_t, 3> parseExtent(std::string_view text, std::string_view option, size_t most,
                                    uint32_t least) {
  std::array<uint32_t, 3> extent = {least, least, least};
  const std::vector<std::string_view> pieces = split(text, "x,");
  for (size_t i = 0; i < pieces.size(); ++i) {
    const std::optional<uint32_t> value = parseWhole<uint32_t>(pieces[i]);
    if (i >= most || !value || *value < least) {
      fail(ErrorKind::InvalidArgument,
           "{} takes up to {} whole numbers from {}, as in {}, not '{}'", option, most, least,
           least == 0 ? "3,4" : "64x32", text);
    }
    extent[i] = *value;
  }
  return extent;
}

bool looksLikeValues(std::string_view text) {
  // A number that is out of range should still get a message about numbers.
  const std::string_view first = split(text, ",")[0];
  const bool numeric = first.find_first_of("0123456789") != std::string_view::npos &&
                       first.find_first_not_of("0123456789+-.eiufd") == std::string_view::npos;
  return numeric || parseNumber(first, 64);
}

std::vector<Number> parseValues(std::string_view text, std::optional<Scalar> stated) {
  if (stated && stated->bits < 32) {
    fail(ErrorKind::InvalidArgument, "values that are written out have 32 or 64 bits, unlike {}",
         stated->name());
  }
  std::vector<Number> numbers;
  for (const std::string_view value : split(text, ",")) {
    const std::optional<Number> number = parseNumber(value, stated ? stated->bits : 32);
    if (!number) {
      fail(ErrorKind::InvalidArgument,
           "'{}' is not a number such as 2, 1.5, 1.5f, 1.5d, -7i, 7u or 0x1F, within its range",
           value);
    }
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace ilium::cli
