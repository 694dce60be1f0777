// What a back end supplies. It holds no policy: which copy of a resource is current, and what must
// wait for what, is the runtime's business. Every method may be called from any thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "devices/launch.h"
#include "devices/memory.h"
#include "il/interface.h"
#include "support/error.h"

namespace ilium::devices {

struct DeviceInfo {
  std::string name;         ///< As ILIUM_DEVICES spells it, such as `cpu` or `cuda:0`.
  std::string description;  ///< For people: the chip, and how it is used.
  unsigned simdCount = 1;   ///< What CAL reports, and the number of banks of shared registers.
  unsigned clockMHz = 1000;
  unsigned memoryClockMHz = 1000;
  uint64_t memoryBytes = 0;
  /// It has memory of its own, across a bus. Otherwise its kernels work on host memory.
  bool discrete = false;
  unsigned lanes = 0;  ///< In a hardware vector, where those are neighbours in a row of pixels.
  bool hasDoubles = true;
  bool isInterpreter = false;
};

/// One variant of a program, compiled for one device.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

/// Counts a stream's commands from 1.
using Ticket = uint64_t;

using Timeout = std::chrono::nanoseconds;
constexpr Timeout kForever = Timeout::max();

/// Runs commands in order, and keeps what they use alive. Queueing does not wait for earlier
/// commands; destroying the stream does.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual Ticket launch(std::shared_ptr<const Kernel> kernel, Launch launch) = 0;

  /// Either side may be this device's memory, or any memory that the host can reach.
  virtual Ticket copy(Transfer transfer) = 0;

  /// Zeroes a block that came from Device::allocate.
  virtual Ticket clear(std::shared_ptr<Memory> memory) = 0;

  /// Runs `function` on the host. It is short, does not throw and calls no device.
  virtual Ticket call(std::function<void()> function) = 0;

  /// Holds later commands back until `other` has reached `ticket`. May block the caller instead, if
  /// `other` belongs to another kind of device.
  virtual void follow(const std::shared_ptr<Stream>& other, Ticket ticket) = 0;

  /// Starts what has been queued. Brief commands may run on the caller's thread, so hold no lock.
  virtual void flush() = 0;

  /// Whether the commands up to `ticket` have ended, well or badly, within `timeout`. A long wait
  /// burns no core.
  virtual bool wait(Ticket ticket, Timeout timeout) = 0;

  /// Removes and returns the earliest failure among the ended commands up to `ticket`.
  virtual std::optional<Error> takeFailure(Ticket ticket) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual uint64_t freeMemoryBytes() = 0;

  /// Memory that kernels reach at full speed, with undefined contents. Throws OutOfMemory.
  virtual std::shared_ptr<Memory> allocate(uint64_t bytes) = 0;

  /// Zeroed host memory that crosses to this device at full speed. Throws OutOfMemory.
  virtual std::shared_ptr<Memory> allocatePinned(uint64_t bytes) = 0;

  /// The same bytes as `memory`, pinned where they lie; or `memory` itself if that cannot be done.
  virtual std::shared_ptr<Memory> pin(std::shared_ptr<Memory> memory) { return memory; }

  /// Describes memory on this device that another library owns.
  virtual std::shared_ptr<Memory> wrap(void* address, uint64_t bytes) = 0;

  /// Whether a kernel can work on `memory` where it lies.
  virtual bool canBind(const Memory& memory) const = 0;

  virtual std::shared_ptr<Stream> createStream() = 0;

  /// A stream whose commands go into another library's, which is given by the driver's handle.
  virtual std::shared_ptr<Stream> adoptStream(void* /*handle*/) {
    fail(ErrorKind::NotSupported, "{} cannot work in another library's stream", info().name);
  }

  /// Needs a large stack. Throws NotSupported if this device cannot run the program.
  virtual std::shared_ptr<const Kernel> compile(std::shared_ptr<const il::Program> program,
                                                const il::Specialization& specialization) = 0;

  /// The code that `compile` would generate, as text; empty if there is none. Needs a large stack.
  virtual std::string disassemble(const il::Program& /*program*/,
                                  const il::Specialization& /*specialization*/) {
    return {};
  }
};

}  // namespace ilium::devices
