// Facts about memory, kept beside it and only where there are any.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "devices/reference/value.h"
#include "platform/pages.h"

namespace ilium::devices::reference {

/// A sparse array of cells, each of which starts as `Cell{}`.
template <typename Cell>
class Shadow {
 public:
  Cell get(uintptr_t index) const {
    const auto page = pages_.find(index / kPageCells);
    return page == pages_.end() ? Cell{} : page->second.cells[index % kPageCells];
  }

  Cell& operator[](uintptr_t index) { return pages_[index / kPageCells].cells[index % kPageCells]; }

 private:
  static constexpr size_t kPageCells = 256;
  struct Page {
    MemoryClaim claim{kPageCells * sizeof(Cell)};
    std::array<Cell, kPageCells> cells = {};
  };

  std::unordered_map<uintptr_t, Page> pages_;
};

/// A mark for each byte.
class MarkTable {
 public:
  /// The mark of these bytes, read as one value.
  Mark get(const std::byte* address, unsigned bytes) const {
    const auto first = reinterpret_cast<uintptr_t>(address);
    Mark mark = marks_.get(first);
    for (unsigned n = 1; n < bytes; ++n) {
      if (const Mark next = marks_.get(first + n); next != mark) mark = mark | next;
    }
    return bytes == 4 ? mark : mark | Mark{};
  }

  void set(const std::byte* address, uint64_t bytes, Mark mark) {
    const auto first = reinterpret_cast<uintptr_t>(address);
    if (bytes < 4) mark = mark | Mark{};
    for (uint64_t n = 0; n < bytes; ++n) {
      if (marks_.get(first + n) != mark) marks_[first + n] = mark;
    }
  }

  void noteWritten(const std::byte* address, unsigned bytes) {
    for (unsigned n = 0; n < bytes; ++n) written_[reinterpret_cast<uintptr_t>(address) + n] = true;
  }

  ByteMark ofByte(const std::byte* address) const {
    const auto index = reinterpret_cast<uintptr_t>(address);
    Mark mark = marks_.get(index);
    // What is left of a NaN or of an approximation, once part of it is overwritten, is unknown.
    if (!mark.isExact()) mark = get(address - index % 4, 4);
    return {mark.certainty, written_.get(index), mark.tolerance};
  }

 private:
  Shadow<Mark> marks_;
  Shadow<bool> written_;
};

}  // namespace ilium::devices::reference
