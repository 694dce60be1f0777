// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/element_type.h"
#include "platform/file.h"

namespace ilium::cli {

struct NpyHeader {
  Scalar scalar;
  unsigned parts = 1;  ///< 2 for a complex number.
  bool bigEndian = false;
  bool fortranOrder = false;
  std::vector<uint64_t> shape;

  uint64_t bytes() const;
};

/// Parses the Python dictionary that describes the array. Its size is sure to fit in 2^48 bytes.
NpyHeader parseNpyHeader(std::string_view text);

/// Leaves the file at the start of the data, having checked that this is there if it can.
NpyHeader readNpyHeader(InputFile& file);

/// Fills `into`, which has `header.bytes()`, in C order and the host's byte order.
void readNpyData(InputFile& file, const NpyHeader& header, std::span<std::byte> into);

/// All that comes before the data of an array in C order and the host's byte order.
std::string npyPreamble(Scalar scalar, std::span<const uint64_t> shape);

}  // namespace ilium::cli
