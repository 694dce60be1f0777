#pragma once

#include "il/format.h"
#include "il/program.h"
#include "lower/components.h"

namespace ilium::lower {

/// A bound resource seen as rows of formatted elements.
class Image {
 public:
  Image(Builder& build, uint16_t slot, const il::Format& format)
      : build_(build), slot_(slot), format_(format) {}

  Value width() const { return size(ir::Argument::Kind::Width); }
  Value height() const { return size(ir::Argument::Kind::Height); }
  Value elementCount() const;

  ir::Address at(Value x, Value y) const;
  /// The address that a load's or a typed UAV's integer coordinates mean.
  ir::Address at(const Components& coordinates, il::Dimensions dimensions) const;
  Value contains(const ir::Address& address) const;

  /// Four components, which one channel fills by itself. If `bounds` is Checked, all are 0 out of
  /// range.
  Components load(const ir::Address& address, ir::Bounds bounds) const;
  void store(const ir::Address& address, const Components& channels) const;
  /// Writes the channels whose condition holds and keeps the others.
  void storeWhere(const ir::Address& address, const Components& channels,
                  const Components& conditions) const;
  /// The number of the word that the element starts in, or all ones out of range.
  Value wordIndex(const ir::Address& address) const;

 private:
  Value size(ir::Argument::Kind kind) const { return build_.argument({kind, slot_}); }
  ir::Access access(ir::Bounds bounds = ir::Bounds::Checked) const;
  Value decode(Value field, unsigned bits) const;
  Value encode(Value value, unsigned bits) const;
  /// The element's words, with `fieldOf(channel)` in each channel's place.
  template <typename FieldOf>
  ir::Values pack(const FieldOf& fieldOf) const;
  Value fieldIn(const ir::Values& words, unsigned channel) const;

  Builder& build_;
  uint16_t slot_;  ///< Also the number of its buffer.
  il::Format format_;
};

}  // namespace ilium::lower
