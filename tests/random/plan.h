// The launch and the memory of a random kernel, which are chosen before its code.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "devices/launch.h"
#include "il/interface.h"
#include "il/opcodes.h"
#include "random/dice.h"

namespace ilium::random {

/// How threads share a piece of memory. Each way is free of races, so results are determined.
enum class Sharing : uint8_t {
  ReadOnly,     ///< Any thread reads anywhere.
  Owned,        ///< Each thread reads and writes its own cells.
  OneThread,    ///< One thread reads and writes anywhere.
  Accumulated,  ///< Any thread applies one commutative atomic anywhere.
};

/// How the threads of a group exchange values through LDS.
enum class Meeting : uint8_t { None, Barrier, WavefrontFence, LockStep };

/// A resource, and the slots that it is bound to.
struct Data {
  std::vector<il::Slot> slots;
  il::Format format;
  uint32_t width = 1;
  uint32_t height = 1;
  std::vector<uint8_t> bytes;
};

/// An input, a UAV, an SRV, an allocation in LDS or GDS, or (with Space::None) the global buffer.
struct Buffer {
  il::Space space = il::Space::None;
  uint32_t id = 0;
  il::BufferDeclaration declaration;
  Sharing sharing = Sharing::ReadOnly;
  Content content = Content::Floats;
  uint32_t units = 0;  ///< How many of what it is addressed in: bytes, structures or columns.
  uint32_t rows = 1;
  bool normalized = false;

  uint32_t cellBytes = 16;   ///< Owned: each thread has kCellsPerThread of this size,
  bool interleaved = false;  ///< side by side, or a whole launch apart.
  uint32_t thread = 0;       ///< OneThread: which.
  il::AtomicOp atomic = il::AtomicOp::None;  ///< Accumulated: which.
};

constexpr uint32_t kCellsPerThread = 2;
/// The raw UAV that receives intermediate and final values: kTraceRows elements for each thread.
constexpr uint32_t kTraceUav = 7;
constexpr uint32_t kTraceRows = 32;
/// cb#, x# and the first inputs are numbered by their Content.
constexpr uint32_t kContents = 3;
constexpr uint32_t kConstantElements = 6;
constexpr uint32_t kArrayElements = 5;
constexpr uint32_t kSharedRegisters = 2;
constexpr uint32_t kSamplersInUse = 4;

struct Plan {
  il::KernelKind kind = il::KernelKind::Pixel;
  il::Extent size = {1, 1, 1};  ///< Pixels or groups.
  std::array<uint32_t, 2> origin = {};
  il::Extent groupSize = {1, 1, 1};
  bool groupSizeAtLaunch = false;
  std::optional<devices::InputCorners> corners;  ///< Of v1.

  uint32_t outputs = 0;  ///< How many o#.
  bool hasTrace = false;
  bool hasSharedRegisters = false;
  Meeting meeting = Meeting::None;
  uint32_t ldsWordsPerThread = 0;
  il::LdsSharing ldsSharing = il::LdsSharing::Relative;

  std::vector<Buffer> buffers;
  std::vector<Data> data;
  std::array<il::Sampler, kSamplersInUse> samplers = {};

  uint32_t groupThreads() const { return groupSize[0] * groupSize[1] * groupSize[2]; }
  uint32_t threads() const { return groupThreads() * size[0] * size[1] * size[2]; }

  /// Everything but the literals.
  il::Declarations declarations() const;
};

Plan makePlan(Dice& dice);

}  // namespace ilium::random
