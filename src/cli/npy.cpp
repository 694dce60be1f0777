#include "cli/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "binding/array.h"
#include "support/error.h"

namespace ilium::cli {
namespace {

using binding::showShape;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1U << 20;
constexpr uint64_t kMaxArrayBytes = uint64_t{1} << 48;
constexpr size_t kMaxDimensions = 64;

/// Reads the few Python literals that a header holds.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skipBlanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  std::string_view string() {
    const char quote = accept("\"") ? '"' : (expect("'"), '\'');
    const size_t end = rest_.find(quote);
    if (end == std::string_view::npos) damaged();
    const std::string_view contents = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return contents;
  }

  uint64_t number() {
    skipBlanks();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) damaged();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote this.
    return value;
  }

  /// Calls `item` for each item up to `close`, which may follow a comma.
  template <typename Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  [[noreturn]] static void damaged() {
    fail(ErrorKind::InvalidArgument, "its .npy header is damaged");
  }

 private:
  void skipBlanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

void parseDataType(std::string_view description, NpyHeader& header) {
  using enum il::Encoding;
  struct Known {
    std::string_view code;
    Scalar scalar;
    unsigned parts = 1;
  };
  static constexpr Known kKnown[] = {
      {"f2", {Float, 16}},    {"f4", {Float, 32}},     {"f8", {Float, 64}}, {"i1", {Sint, 8}},
      {"i2", {Sint, 16}},     {"i4", {Sint, 32}},      {"i8", {Sint, 64}},  {"u1", {Uint, 8}},
      {"u2", {Uint, 16}},     {"u4", {Uint, 32}},      {"u8", {Uint, 64}},  {"b1", {Uint, 8, true}},
      {"c8", {Float, 32}, 2}, {"c16", {Float, 64}, 2},
  };
  header.bigEndian = description.starts_with('>');
  const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* known = std::ranges::find(kKnown, code, &Known::code);
  if (known == std::end(kKnown)) {
    fail(ErrorKind::NotSupported,
         "its dtype '{:.20}' is not an integer, float or complex type that a kernel can read",
         description);
  }
  header.scalar = known->scalar;
  header.parts = known->parts;
}

void readExactly(InputFile& file, std::span<std::byte> into) {
  if (file.read(into) != into.size()) fail(ErrorKind::InvalidArgument, "it is cut short");
}

/// `from` has its first index varying fastest, and `to` its last.
void reverseAxes(const NpyHeader& header, const std::byte* from, std::span<std::byte> to) {
  const std::vector<uint64_t>& shape = header.shape;
  const size_t itemBytes = size_t{header.scalar.bytes()} * header.parts;
  std::vector<uint64_t> strides(shape.size(), itemBytes), index(shape.size());
  for (size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  for (size_t done = 0, offset = 0; done < to.size(); done += itemBytes) {
    std::memcpy(&to[done], from + offset, itemBytes);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

}  // namespace

uint64_t NpyHeader::bytes() const {
  uint64_t total = uint64_t{scalar.bytes()} * parts;
  for (const uint64_t extent : shape) {
    if (extent != 0 && total > kMaxArrayBytes / extent) {
      fail(ErrorKind::InvalidArgument, "its shape {} is too large", showShape(shape));
    }
    total *= extent;
  }
  return total;
}

NpyHeader parseNpyHeader(std::string_view text) {
  NpyHeader header;
  LiteralReader reader(text);
  bool hasType = false, hasOrder = false, hasShape = false;
  reader.sequence("{", "}", [&] {
    const std::string_view key = reader.string();
    reader.expect(":");
    if (key == "descr" && !std::exchange(hasType, true)) {
      if (reader.accept("[")) fail(ErrorKind::NotSupported, "its dtype has named fields");
      parseDataType(reader.string(), header);
    } else if (key == "fortran_order" && !std::exchange(hasOrder, true)) {
      header.fortranOrder = reader.accept("True");
      if (!header.fortranOrder) reader.expect("False");
    } else if (key == "shape" && !std::exchange(hasShape, true)) {
      reader.sequence("(", ")", [&] { header.shape.push_back(reader.number()); });
    } else {
      LiteralReader::damaged();
    }
  });
  if (!hasType || !hasOrder || !hasShape || header.shape.size() > kMaxDimensions) {
    LiteralReader::damaged();
  }
  if (header.bytes() == 0) {
    fail(ErrorKind::InvalidArgument, "it is empty, with shape {}", showShape(header.shape));
  }
  return header;
}

NpyHeader readNpyHeader(InputFile& file) {
  std::array<char, 8> start = {};
  file.read(std::as_writable_bytes(std::span(start)));
  if (std::string_view(start.data(), kMagic.size()) != kMagic) {
    fail(ErrorKind::InvalidArgument, "it is not a .npy file");
  }
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) {
    fail(ErrorKind::NotSupported, "it has .npy version {}, and only 1 to 3 are known", version);
  }
  uint32_t length = 0;
  readExactly(file, std::as_writable_bytes(std::span(&length, 1)).first(version == 1 ? 2 : 4));
  if (length > kMaxHeaderBytes) LiteralReader::damaged();
  std::string text(length, ' ');
  readExactly(file, std::as_writable_bytes(std::span(text)));

  NpyHeader header = parseNpyHeader(text);
  if (file.remaining().value_or(kMaxArrayBytes) < header.bytes()) {
    fail(ErrorKind::InvalidArgument, "it is cut short: shape {} needs {} bytes, and it has {}",
         showShape(header.shape), header.bytes(), *file.remaining());
  }
  return header;
}

void readNpyData(InputFile& file, const NpyHeader& header, std::span<std::byte> into) {
  if (header.fortranOrder) {
    std::vector<std::byte> stored(into.size());
    readExactly(file, stored);
    reverseAxes(header, stored.data(), into);
  } else {
    readExactly(file, into);
  }
  if (!header.bigEndian) return;
  for (size_t at = 0; at < into.size(); at += header.scalar.bytes()) {
    std::ranges::reverse(into.subspan(at, header.scalar.bytes()));
  }
}

std::string npyPreamble(Scalar scalar, std::span<const uint64_t> shape) {
  using enum il::Encoding;
  const bool isSigned = scalar.encoding == Sint || scalar.encoding == Snorm;
  const char kind = scalar.isBool ? 'b' : (scalar.encoding == Float ? 'f' : (isSigned ? 'i' : 'u'));
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                  scalar.bits == 8 ? '|' : '<', kind, scalar.bytes(), showShape(shape));
  // The data starts at a multiple of 64 bytes.
  text.append(63 - (kMagic.size() + 4 + text.size()) % 64, ' ').push_back('\n');
  const char version[] = {1, 0, static_cast<char>(text.size()),
                          static_cast<char>(text.size() >> 8)};
  return std::string(kMagic).append(version, sizeof version) + text;
}

}  // namespace ilium::cli
