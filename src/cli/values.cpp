#include "cli/values.h"

#include <algorithm>
#include <span>

#include "support/error.h"
#include "support/text.h"

namespace ilium::cli {
namespace {

using il::Encoding;

template <typename T>
bool append(std::optional<T> value, std::vector<std::byte>& bytes) {
  if (!value) return false;
  const auto raw = std::as_bytes(std::span(&*value, 1));
  bytes.insert(bytes.end(), raw.begin(), raw.end());
  return true;
}

bool appendAs(Scalar type, std::string_view text, std::vector<std::byte>& bytes) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const bool wide = type.bits == 64;
  if (type.encoding == Encoding::Float) {
    return wide ? append(parseWhole<double>(text), bytes) : append(parseWhole<float>(text), bytes);
  }
  if (type.encoding == Encoding::Sint) {
    return wide ? append(parseWhole<int64_t>(text), bytes)
                : append(parseWhole<int32_t>(text), bytes);
  }
  return wide ? append(parseWhole<uint64_t>(text), bytes)
              : append(parseWhole<uint32_t>(text), bytes);
}

/// Returns the value's type, if it is one.
std::optional<Scalar> appendValue(std::string_view text, Scalar plain,
                                  std::vector<std::byte>& bytes) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.starts_with("0x")) {
    const bool valid = plain.bits == 64 ? append(parseWhole<uint64_t>(text.substr(2), 16), bytes)
                                        : append(parseWhole<uint32_t>(text.substr(2), 16), bytes);
    return valid ? std::optional(Scalar{Encoding::Uint, plain.bits}) : std::nullopt;
  }
  if (appendAs(plain, text, bytes)) return plain;
  constexpr std::pair<char, Scalar> kSuffixes[] = {{'f', {Encoding::Float, 32}},
                                                   {'d', {Encoding::Float, 64}},
                                                   {'i', {Encoding::Sint, 32}},
                                                   {'u', {Encoding::Uint, 32}}};
  for (const auto& [suffix, type] : kSuffixes) {
    if (text.ends_with(suffix) && appendAs(type, text.substr(0, text.size() - 1), bytes))
      return type;
  }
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
  std::vector<std::byte> ignored;
  return numeric || appendValue(first, {}, ignored);
}

Values parseValues(std::string_view text, Scalar plain) {
  if (plain.bits < 32) {
    fail(ErrorKind::InvalidArgument, "values that are written out have 32 or 64 bits, unlike {}",
         plain.name());
  }
  Values values;
  for (const std::string_view value : split(text, ",")) {
    const bool isFirst = values.bytes.empty();
    const std::optional<Scalar> type = appendValue(value, plain, values.bytes);
    if (!type) {
      fail(ErrorKind::InvalidArgument,
           "'{}' is not a {}, nor a number such as 1.5f, 1.5d, -7i, 7u or 0x1F, within its range",
           value, plain.name());
    }
    if (isFirst) values.type = *type;
  }
  return values;
}

}  // namespace ilium::cli
