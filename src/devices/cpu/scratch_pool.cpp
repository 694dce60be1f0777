#include "devices/cpu/scratch_pool.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace ilium::devices {
namespace {

BlockPool::Source pageSource() {
  return {[](uint64_t bytes) { return std::bit_cast<uint64_t>(new Pages(bytes)); },
          [](uint64_t block, uint64_t /*bytes*/) { delete std::bit_cast<Pages*>(block); }};
}

}  // namespace

ScratchPool::ScratchPool()
    : blocks_(pageSource(), std::min(totalMemoryBytes() / 64, uint64_t{512} << 20), false) {}

ScratchPool::~ScratchPool() {
  ignoringFailure([this] { blocks_.releaseSpares(); });
}

ScratchPool::Block ScratchPool::take(uint64_t bytes) {
  Block block(nullptr, [this, bytes](Pages* pages) {
    blocks_.giveBack(std::bit_cast<uint64_t>(pages), bytes);
  });
  block.reset(std::bit_cast<Pages*>(blocks_.take(bytes).value_or(0)));
  return block;
}

}  // namespace ilium::devices
