// Values as bytes, and back. Numbers are little-endian. A string, a vector or a map is a 32-bit
// count and then its items; an optional is a bool and then its value, if it has one.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "support/error.h"

namespace ilium {

static_assert(std::endian::native == std::endian::little);

template <typename T>
struct Fields;

/// Stores a struct as its fields, in order. It stops compiling when the struct gains or loses one.
#define ILIUM_FIELDS(Type, ...)                     \
  template <>                                       \
  struct Fields<Type> {                             \
    static void visit(auto& value, auto& visitor) { \
      auto& [__VA_ARGS__] = value;                  \
      visitor(__VA_ARGS__);                         \
    }                                               \
  }

/// Set this to store a plain struct with its padding, in which equal values may then differ.
template <typename T>
constexpr bool kIsStoredWhole = false;

namespace stored {

template <typename T>
concept AsFields = requires { sizeof(Fields<T>); };

template <typename T>
concept AsOptional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <typename T>
concept AsArray = std::ranges::range<T> && requires { std::tuple_size<T>::value; };

template <typename T>
concept AsBits =
    std::is_trivially_copyable_v<T> && (std::has_unique_object_representations_v<T> ||
                                        std::is_floating_point_v<T> || kIsStoredWhole<T>);

}  // namespace stored

class ByteWriter {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  /// With no count.
  void append(std::string_view bytes) { bytes_ += bytes; }

  /// Throws if it needs more than 32 bits.
  void writeCount(uint64_t count) {
    if (count > UINT32_MAX)
      fail(ErrorKind::NotSupported, "cannot store 4 GiB or more in one piece");
    write(static_cast<uint32_t>(count));
  }

  std::string_view bytes() const { return bytes_; }
  std::string release() { return std::move(bytes_); }

 private:
  template <typename T>
  void write(const T& value) {
    if constexpr (stored::AsFields<T>) {
      Fields<T>::visit(value, *this);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      writeCount(std::string_view(value).size());
      append(value);
    } else if constexpr (stored::AsOptional<T>) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (stored::AsBits<T> && sizeof(T) == 1) {
      bytes_.push_back(std::bit_cast<char>(value));
    } else if constexpr (stored::AsBits<T>) {
      append({reinterpret_cast<const char*>(&value), sizeof value});
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (!stored::AsArray<T>) writeCount(value.size());
      for (const auto& item : value) write(item);
    } else {
      (*this)(value.first, value.second);  // Any other struct needs ILIUM_FIELDS.
    }
  }

  std::string bytes_;
};

/// Reads what a ByteWriter wrote. It does not check the range of an enum.
class ByteReader {
 public:
  /// `subject` names the bytes in messages, and must outlive the reader as they must.
  ByteReader(std::string_view bytes, std::string_view subject) : rest_(bytes), subject_(subject) {}

  /// The values must be newly made. Throws InvalidArgument if the bytes run out.
  template <typename... T>
  void operator()(T&... values) {
    (readInto(values), ...);
  }

  template <typename T>
  T read() {
    T value{};
    readInto(value);
    return value;
  }

  std::string_view take(size_t count) {
    if (count > rest_.size()) failDamaged("it is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  [[noreturn]] void failDamaged(std::string_view how) const {
    fail(ErrorKind::InvalidArgument, "{} is damaged: {}", subject_, how);
  }

 private:
  template <typename T>
  void readInto(T& value) {
    if constexpr (stored::AsFields<T>) {
      Fields<T>::visit(value, *this);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(read<uint32_t>());
    } else if constexpr (std::is_same_v<T, bool>) {
      value = read<uint8_t>() != 0;
    } else if constexpr (stored::AsOptional<T>) {
      if (read<bool>()) readInto(value.emplace());
    } else if constexpr (stored::AsBits<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (stored::AsArray<T>) {
      for (auto& item : value) readInto(item);
    } else {
      for (auto count = read<uint32_t>(); count > 0; --count) {
        if constexpr (requires { typename T::mapped_type; }) {
          readInto(value[read<typename T::key_type>()]);
        } else {
          readInto(value.emplace_back());
        }
      }
    }
  }

  std::string_view rest_, subject_;
};

}  // namespace ilium
