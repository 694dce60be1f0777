#include "devices/memory.h"

#include <cstring>

#include "platform/pages.h"

namespace ilium::devices {
namespace {

class HostMemory : private Pages, public Memory {
 public:
  explicit HostMemory(uint64_t bytes) : Pages(bytes), Memory(data(), bytes) {}
};

}  // namespace

std::shared_ptr<Memory> allocateHostMemory(uint64_t bytes) {
  return std::make_shared<HostMemory>(bytes);
}

Transfer Transfer::simplified() && {
  if (rows == 1 || (from.pitchBytes == rowBytes && to.pitchBytes == rowBytes)) {
    from.pitchBytes = to.pitchBytes = rowBytes *= rows;
    rows = 1;
  }
  return std::move(*this);
}

std::vector<Transfer> Transfer::split(uint64_t limit) const {
  const uint64_t columnStep = std::min(rowBytes, limit);
  const uint64_t rowStep = limit / columnStep;
  std::vector<Transfer> pieces;
  for (uint64_t row = 0; row < rows; row += rowStep) {
    for (uint64_t column = 0; column < rowBytes; column += columnStep) {
      Transfer& piece = pieces.emplace_back(*this);
      piece.from.offset += row * from.pitchBytes + column;
      piece.to.offset += row * to.pitchBytes + column;
      piece.rowBytes = std::min(columnStep, rowBytes - column);
      piece.rows = std::min(rowStep, rows - row);
    }
  }
  return pieces;
}

void copyOnHost(const Transfer& transfer) {
  const std::byte* from = transfer.from.memory->host() + transfer.from.offset;
  std::byte* to = transfer.to.memory->host() + transfer.to.offset;
  for (uint64_t row = 0; row < transfer.rows; ++row) {
    std::memmove(to + row * transfer.to.pitchBytes, from + row * transfer.from.pitchBytes,
                 transfer.rowBytes);
  }
}

}  // namespace ilium::devices
