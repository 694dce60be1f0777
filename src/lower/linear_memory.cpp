#include "lower/linear_memory.h"

namespace ilium::lower {

Value LinearMemory::count(unsigned elementBytes) const {
  const ir::Buffer& buffer = build_.signature().buffers[buffer_];
  if (buffer.space != ir::Space::Global) return build_.u32(buffer.bytes / elementBytes);
  return build_.argument({ir::Argument::Kind::Elements, buffer.slot, elementBytes});
}

ir::Values LinearMemory::loadWide(Value index, unsigned bytes) const {
  return build_.load({.buffer = buffer_, .elementBytes = static_cast<uint8_t>(bytes)},
                     build_.linear(index, count(bytes)));
}

void LinearMemory::storeWide(Value index, std::span<const Value> words) const {
  const auto bytes = static_cast<uint8_t>(words.size() * 4);
  build_.store({.buffer = buffer_, .elementBytes = bytes}, build_.linear(index, count(bytes)),
               words);
}

Value LinearMemory::load(Value index, unsigned bytes) const { return loadWide(index, bytes)[0]; }

void LinearMemory::store(Value index, Value value, unsigned bytes) const {
  build_.store({.buffer = buffer_, .elementBytes = static_cast<uint8_t>(bytes)},
               build_.linear(index, count(bytes)), {&value, 1});
}

Value LinearMemory::atomic(ir::AtomicOp op, Value word, std::span<const Value> data) const {
  return build_.atomic({.buffer = buffer_, .atomic = op}, build_.linear(word, count(4)), data);
}

Lanes LinearMemory::loadSingly(Value first, unsigned mask) const {
  return forLanes(mask, [&](unsigned lane) { return load(build_.with(Op::IAdd, first, lane)); });
}

void LinearMemory::storeSingly(Value first, const Lanes& lanes) const {
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (lanes[lane] != nullptr) store(build_.with(Op::IAdd, first, lane), lanes[lane]);
  }
}

Value LinearMemory::firstWordOf(Value element) const {
  return build_.with(Op::Shl, build_.with(Op::UMin, element, UINT32_MAX / 4), 2);
}

Lanes LinearMemory::loadElement(Value index, unsigned mask) const {
  if (!wholeElements_) return loadSingly(firstWordOf(index), mask);
  const ir::Values words = loadWide(index, 16);
  return forLanes(mask, [&](unsigned lane) { return words[lane]; });
}

void LinearMemory::storeElement(Value index, const Lanes& lanes) const {
  if (!wholeElements_) return storeSingly(firstWordOf(index), lanes);
  storeWide(index, lanes);
}

unsigned LinearMemory::wideWords(unsigned mask) const {
  if (!wholeElements_ || std::popcount(mask) < 2) return 1;
  return mask == 0x3 ? 2 : 4;
}

// The test folds away wherever the address's alignment is known.
Value LinearMemory::isMultiple(Value first, unsigned words) const {
  return build_.with(Op::IEq, build_.with(Op::And, first, words - 1), 0);
}

Lanes LinearMemory::loadWords(Value first, unsigned mask) const {
  const unsigned words = wideWords(mask);
  if (words == 1) return loadSingly(first, mask);
  const ir::Values loaded = build_.choose(
      isMultiple(first, words),
      [&] { return loadWide(build_.with(Op::UDiv, first, words), words * 4); },
      [&] {
        const Lanes lanes = loadSingly(first, (1U << words) - 1);
        return ir::Values(lanes.begin(), lanes.begin() + words);
      },
      ir::kOneInstruction);
  return forLanes(mask, [&](unsigned lane) { return loaded[lane]; });
}

void LinearMemory::storeWords(Value first, const Lanes& lanes) const {
  const unsigned words = wideWords(maskOf(lanes));
  if (words == 1) return storeSingly(first, lanes);
  build_.beginIf(isMultiple(first, words), ir::kOneInstruction);
  storeWide(build_.with(Op::UDiv, first, words), std::span(lanes).first(words));
  build_.beginElse();
  storeSingly(first, lanes);
  build_.end();
}

}  // namespace ilium::lower
