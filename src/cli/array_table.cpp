#include "cli/array_table.h"

#include "cli/terminal.h"

namespace ilium::cli {
namespace {

using Row = std::vector<std::string>;

constexpr uint64_t kGap = UINT64_MAX;

/// All the positions below `count` if there are at most `most`, or else both ends around a kGap.
std::vector<uint64_t> shownPositions(uint64_t count, uint64_t most, uint64_t atEachEnd) {
  std::vector<uint64_t> positions;
  for (uint64_t i = 0; i < count; ++i) {
    if (count > most && i == atEachEnd) {
      positions.push_back(kGap);
      i = count - atEachEnd;
    }
    positions.push_back(i);
  }
  return positions;
}

std::string label(uint64_t position) { return position == kGap ? "..." : std::to_string(position); }

/// A line for each row of the array.
std::vector<Row> asMatrix(const binding::Layout& layout, binding::Scalar scalar,
                          const std::byte* data) {
  const std::vector<uint64_t> columns = shownPositions(layout.size.width, 16, 4);
  std::vector<Row> rows = {{"y\\x"}};
  for (const uint64_t x : columns) rows[0].push_back(label(x));
  for (const uint64_t y : shownPositions(layout.size.height, 32, 4)) {
    Row& row = rows.emplace_back(Row{label(y)});
    if (y == kGap) continue;
    for (const uint64_t x : columns) {
      const uint64_t offset = (y * layout.size.width + x) * scalar.bytes();
      row.push_back(x == kGap ? label(x) : scalar.show(data + offset));
    }
  }
  return rows;
}

/// A line for each element.
std::vector<Row> asList(const binding::Layout& layout, binding::Scalar scalar,
                        const std::byte* data) {
  const auto [width, height] = layout.size;
  std::vector<Row> rows = {{height == 1 ? "x" : "x,y"}};
  for (unsigned channel = 0; channel < layout.channels; ++channel) {
    rows[0].push_back({'.', "xyzw"[channel]});
  }
  for (const uint64_t i : shownPositions(layout.size.elements(), 64, 4)) {
    const bool plain = height == 1 || i == kGap;
    Row& row =
        rows.emplace_back(Row{plain ? label(i) : fmt::format("{},{}", i % width, i / width)});
    for (unsigned channel = 0; i != kGap && channel < layout.channels; ++channel) {
      row.push_back(scalar.show(data + (i * layout.channels + channel) * scalar.bytes()));
    }
  }
  return rows;
}

}  // namespace

void printTable(const Result& result) {
  const auto& [array, layout] = result;
  const bool isMatrix = layout.channels == 1 && layout.size.height > 1;
  printColumns((isMatrix ? asMatrix : asList)(layout, array.scalar, array.data), Align::Right);
}

}  // namespace ilium::cli
