#include "platform/sharing.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <fstream>

#include "platform/linux/posix_files.h"
#include "platform/pages.h"
#include "support/numbers.h"

namespace ilium {
namespace {

// Older C libraries lack these names.
constexpr unsigned kCloseOnExecAndAllowSeals = 1 | 2;
constexpr int kAddSeals = 1033, kSealSize = 2 | 4;
constexpr int kCollapseIntoHugePages = 25;

std::byte* mapAligned(int descriptor, uint64_t bytes) {
  constexpr uint64_t kSlack = kHugePageBytes;
  void* const room =
      mmap(nullptr, bytes + kSlack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(room);
  const uint64_t lead = roundUp(address, kSlack) - address;
  std::byte* const start = static_cast<std::byte*>(room) + lead;
  if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) != start) {
    munmap(room, bytes + kSlack);
    return nullptr;
  }
  if (lead > 0) munmap(room, lead);
  munmap(start + bytes, kSlack - lead);
  madvise(start, bytes, MADV_DONTDUMP);  // A core dump would fill in every hole.
  return start;
}

uint64_t availableBytes() {
  std::ifstream figures("/proc/meminfo");
  std::string word;
  while (figures >> word && word != "MemAvailable:") continue;
  uint64_t kilobytes = 0;
  figures >> kilobytes;
  return kilobytes << 10;
}

}  // namespace

// The size is sealed, since a page that the client cut off would raise SIGBUS here.
SharedMemory::SharedMemory(uint64_t bytes)
    : bytes_(bytes),
      descriptor_(static_cast<int>(syscall(SYS_memfd_create, "ilium", kCloseOnExecAndAllowSeals))) {
  if (descriptor_ >= 0 && fchmod(descriptor_, S_IRUSR | S_IWUSR) == 0 &&
      ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0 &&
      fcntl(descriptor_, kAddSeals, kSealSize) == 0) {
    data_ = mapAligned(descriptor_, bytes);
  }
  if (data_ != nullptr) return;
  const int cause = errno;
  if (descriptor_ >= 0) close(descriptor_);
  fail(ErrorKind::OutOfMemory, "out of host memory: cannot share {} bytes: {}", bytes,
       std::generic_category().message(cause));
}

SharedMemory::~SharedMemory() {
  munmap(data_, bytes_);
  close(descriptor_);
}

void SharedMemory::discard(uint64_t offset, uint64_t bytes) const {
  constexpr int kPunchHole = 1 | 2;
  fallocate(descriptor_, kPunchHole, static_cast<off_t>(offset), static_cast<off_t>(bytes));
}

// Few systems give shared memory huge pages by default. Since Linux 6.1 they can be asked for,
// wherever one small page is present.
void SharedMemory::useHugePages(uint64_t offset, uint64_t bytes) const {
  if (bytes < kHugePageBytes || bytes > availableBytes() / 2) return;
  for (uint64_t at = roundUp(offset, kHugePageBytes); at + kHugePageBytes <= offset + bytes;
       at += kHugePageBytes) {
    static_cast<void>(*static_cast<volatile std::byte*>(data_ + at) == std::byte{});
    if (madvise(data_ + at, kHugePageBytes, kCollapseIntoHugePages) != 0 && errno != EAGAIN) return;
  }
}

Bell::Bell() {
  if (pipe2(ends_, O_CLOEXEC) != 0) failTo("open", "a pipe");
  fcntl(ends_[1], F_SETFL, O_NONBLOCK);
}

Bell::~Bell() {
  stopRinging();
  close(ends_[0]);
}

uint64_t Bell::number() const { return ends_[0]; }

// A pipe that is full has been rung already.
void Bell::ring() const { [[maybe_unused]] const ssize_t count = write(ends_[1], "", 1); }

bool Bell::sleep() const {
  char rings[16];
  const ssize_t count = read(ends_[0], rings, sizeof rings);
  return count > 0 || (count < 0 && errno == EINTR);
}

bool Bell::ringsWithin(std::chrono::milliseconds time) const {
  pollfd watched{ends_[0], POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

void Bell::stopRinging() {
  if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
}

}  // namespace ilium
