// The memory that a launch can reach.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "devices/launch.h"
#include "devices/reference/code.h"
#include "devices/reference/shadow.h"

namespace ilium::devices::reference {

/// Bytes that have their own bounds: a slot, or one allocation in LDS or GDS.
struct Region {
  enum class Kind : uint8_t { Global, Local, SharedRegisters };

  std::string name;
  Kind kind = Kind::Global;
  Binding binding;
  il::Format format;
  MarkTable* marks = nullptr;  ///< Null if nobody wants them.
  bool written = false;
  bool watched = false;  ///< Two threads might meet in it.
  /// Another device might write anywhere in it, or in a region that overlaps it.
  bool doubted = false;
};

class Regions {
 public:
  Regions(const Code& code, const il::Specialization& specialization, const Launch& launch,
          MarkTable* marks);

  Region& slot(il::SlotKind kind, uint32_t number = 0);
  /// What the `_id` of a step names.
  Region& of(const Step& step);

  /// Switches to the LDS of one of the groups that are under way together, numbered from 0.
  void selectLocal(size_t seat);
  /// Makes the selected LDS that of a new group.
  void resetLocal();

  /// Gives up on knowing what `region` holds at any time in the launch.
  void doubt(Region& region);
  size_t doubtCount() const { return doubtCount_; }
  void markDoubted();

  /// `restore` returns the written slots and their marks to what they were at `save`.
  void save();
  void restore();

  /// The bytes that count as one place in a race.
  unsigned granule() const { return granule_; }

 private:
  void addLocal(Region& region, std::string name, uint64_t bytes);

  const il::Interface& interface_;
  std::vector<Region> slots_;
  std::map<uint32_t, Region> lds_, gds_;
  Region threadLds_;
  std::vector<Region*> locals_;
  std::vector<std::vector<std::byte>> localBytes_;  ///< For each seat, one for each of `locals_`.
  std::vector<std::vector<std::byte>> savedBytes_;
  MarkTable* marks_;
  MarkTable localMarks_, savedMarks_;
  size_t doubtCount_ = 0;
  unsigned granule_ = 4;
};

}  // namespace ilium::devices::reference
