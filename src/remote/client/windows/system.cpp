// Windows, or Wine. The server is ilium-server.exe, whose handles the client duplicates. Under Wine
// it may instead be a Linux program: Wine shares the pages and the pipes of a file that is opened
// by its Unix path.
#include "remote/client/system.h"

#include <windows.h>

#include <ntsecapi.h>

#include <cstdio>
#include <cwchar>

#include "platform/windows/readable_memory.h"
#include "platform/windows/system_function.h"
#include "remote/client/windows/native_server.h"

extern "C" IMAGE_DOS_HEADER __ImageBase;

namespace ilium::remote::system {
namespace {

constexpr size_t kPathLength = 4096;
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

DWORD errorSlot = FLS_OUT_OF_INDEXES;
uint64_t ticksPerSecond = 1;

HMODULE ownModule() { return reinterpret_cast<HMODULE>(&__ImageBase); }

void WINAPI freeErrors(void* errors) { std::free(errors); }

[[gnu::constructor]] void prepare() {
  HMODULE pinned = nullptr;  // The connection outlasts FreeLibrary.
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(ownModule()), &pinned);
  errorSlot = FlsAlloc(freeErrors);
  LARGE_INTEGER frequency;
  QueryPerformanceFrequency(&frequency);
  ticksPerSecond = frequency.QuadPart;
}

/// Wine's own functions, which are null on Windows itself.
struct Wine {
  using ToUnix = char* CDECL(const wchar_t* path);
  using Spawn = LONG WINAPI(const char* const* arguments, int waits);

  ToUnix* toUnix = systemFunction<ToUnix>(L"kernel32.dll", "wine_get_unix_file_name");
  Spawn* spawn = systemFunction<Spawn>(L"ntdll.dll", "__wine_unix_spawnvp");
};

/// The Unix name of a file, which need not exist.
class UnixPath {
 public:
  UnixPath(const Wine& wine, const wchar_t* path) : text_(wine.toUnix(path)) {}
  ~UnixPath() { HeapFree(GetProcessHeap(), 0, text_); }
  UnixPath(const UnixPath&) = delete;
  UnixPath& operator=(const UnixPath&) = delete;

  const char* text() const { return text_ != nullptr ? text_ : ""; }

 private:
  char* text_;
};

HANDLE openFile(const wchar_t* path, DWORD access, DWORD flags = 0) {
  return CreateFileW(path, access, kShareAll, nullptr, OPEN_EXISTING, flags, nullptr);
}

/// Only the server's own user can open what lies there.
HANDLE openObject(uint32_t process, Object object, DWORD access) {
  if (native_server::isInUse()) return native_server::duplicate(object, access);
  wchar_t path[64];
  std::swprintf(path, std::size(path), LR"(\\?\unix\proc\%u\fd\%u)", process,
                static_cast<unsigned>(object));
  return openFile(path, access);
}

/// Gives null on failure.
HANDLE openSection(uint32_t process, Object memory) {
  const HANDLE object = openObject(process, memory, GENERIC_READ | GENERIC_WRITE);
  if (object == INVALID_HANDLE_VALUE) return nullptr;
  if (native_server::isInUse()) return object;
  const HANDLE section = CreateFileMappingW(object, nullptr, PAGE_READWRITE, 0, 0, nullptr);
  CloseHandle(object);
  return section;
}

constexpr DWORD kFolderLength = kPathLength - 32;  ///< Leaves room for the server's name.

/// Adds `name` to the path if that names a file.
bool extendTo(wchar_t* path, const wchar_t* name) {
  wchar_t* const end = path + std::wcslen(path);
  std::wmemcpy(end, name, std::wcslen(name) + 1);
  if (GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES) return true;
  *end = L'\0';
  return false;
}

void dropLastName(wchar_t* path) {
  if (wchar_t* const last = std::wcsrchr(path, L'\\')) *last = L'\0';
}

enum class Server { Missing, ForWindows, ForLinux };

/// This library is in the `bin` of an SDK for Windows, or the `lib/windows` of one for Linux.
Server findServer(wchar_t (&path)[kPathLength]) {
  GetModuleFileNameW(ownModule(), path, kFolderLength);
  dropLastName(path);
  if (extendTo(path, LR"(\ilium-server.exe)")) return Server::ForWindows;
  dropLastName(path);
  dropLastName(path);
  if (extendTo(path, LR"(\bin\ilium-server)")) return Server::ForLinux;
  const DWORD length = GetEnvironmentVariableW(L"CALROOT", path, kFolderLength);
  if (length == 0 || length >= kFolderLength) return Server::Missing;
  if (extendTo(path, LR"(\bin\ilium-server.exe)")) return Server::ForWindows;
  return extendTo(path, LR"(\bin\ilium-server)") ? Server::ForLinux : Server::Missing;
}

/// Gives the exit status. A thread that is pinned has not meant to confine the device to its core.
LONG run(const Wine& wine, const char* const* arguments) {
  DWORD_PTR ofProcess = 0, ofMachine = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &ofProcess, &ofMachine);
  GROUP_AFFINITY ofThread{};
  const bool isPinned = GetThreadGroupAffinity(GetCurrentThread(), &ofThread) &&
                        __builtin_popcountll(ofThread.Mask) == 1;
  if (isPinned) SetThreadAffinityMask(GetCurrentThread(), ofProcess);
  const LONG status = wine.spawn(arguments, 1);
  if (isPinned) SetThreadAffinityMask(GetCurrentThread(), ofThread.Mask);
  return status;
}

HANDLE handleIn(intptr_t number) { return __builtin_bit_cast(HANDLE, number); }

}  // namespace

Uninterrupted::Uninterrupted() = default;
Uninterrupted::~Uninterrupted() = default;

ErrorTexts& threadErrors() {
  static ErrorTexts ofThreadsWithoutMemory;
  void* errors = FlsGetValue(errorSlot);
  if (errors == nullptr) {
    errors = std::calloc(1, sizeof(ErrorTexts));
    if (errors == nullptr || !FlsSetValue(errorSlot, errors)) {
      std::free(errors);
      return ofThreadsWithoutMemory;
    }
  }
  return *static_cast<ErrorTexts*>(errors);
}

void afterFork(void (* /*handler*/)()) {}

uint64_t microseconds() {
  LARGE_INTEGER now;
  QueryPerformanceCounter(&now);
  const auto ticks = static_cast<uint64_t>(now.QuadPart);
  return ticks / ticksPerSecond * 1'000'000 + ticks % ticksPerSecond * 1'000'000 / ticksPerSecond;
}

void nap() { Sleep(1); }

void appendVariables(Message& to, const char* prefix) {
  wchar_t* const all = GetEnvironmentStringsW();
  if (all == nullptr) return to.spoil();
  for (const wchar_t* entry = all; *entry != L'\0'; entry += std::wcslen(entry) + 1) {
    char text[2 * kPathLength];
    const int bytes =
        WideCharToMultiByte(CP_UTF8, 0, entry, -1, text, sizeof text, nullptr, nullptr);
    if (bytes > 0 && std::string_view(text).starts_with(prefix)) to.append(text, bytes);
  }
  FreeEnvironmentStringsW(all);
}

size_t copyReadable(void* to, const void* from, size_t bytes) {
  const size_t readable = readableBytes(from, bytes);
  std::copy_n(static_cast<const char*>(from), readable, static_cast<char*>(to));
  return readable;
}

// Wine has no pipe to give to a Linux server, so its greeting comes in a file. The server makes
// that, for this user alone, and fails if the name is taken.
bool startServer(Greeting& greeting, Failure& failure) {
  wchar_t path[kPathLength] = {};
  const Server found = findServer(path);
  if (found == Server::Missing)
    return failure("%s. With the zip for Windows, copy ilium-server.exe beside it",
                   kServerIsMissing);
  if (found == Server::ForWindows) return native_server::start(path, greeting, failure);
  const Wine wine;
  if (wine.toUnix == nullptr || wine.spawn == nullptr)
    return failure("this SDK is for Linux and Wine; Windows itself needs Ilium's zip");
  const UnixPath server(wine, path);

  unsigned random[2] = {};
  RtlGenRandom(random, sizeof random);
  const DWORD length = GetTempPathW(MAX_PATH + 1, path);
  std::swprintf(path + length, MAX_PATH, L"ilium-%08x%08x", random[0], random[1]);
  const UnixPath letter(wine, path);

  const char* const arguments[] = {server.text(), kPointerBits, letter.text(), nullptr};
  if (run(wine, arguments) != 0)
    return failure("%s did not start; see its standard error", server.text());
  const HANDLE file = openFile(path, GENERIC_READ | DELETE, FILE_FLAG_DELETE_ON_CLOSE);
  DWORD count = 0;
  if (file != INVALID_HANDLE_VALUE) {
    ReadFile(file, &greeting, sizeof greeting, &count, nullptr);
    CloseHandle(file);
  }
  return count == sizeof greeting || failure("cannot read %s", letter.text());
}

void* map(uint32_t process, Place place, size_t bytes) {
  const HANDLE section = openSection(process, place.memory);
  if (section == nullptr) return nullptr;
  void* const address = MapViewOfFile(section, FILE_MAP_WRITE, place.offset >> 32,
                                      static_cast<DWORD>(place.offset), bytes);
  CloseHandle(section);
  return address;
}

void unmap(void* address, size_t /*bytes*/) { UnmapViewOfFile(address); }

// Only the child of a fork needs it.
void makePrivate(uint32_t /*process*/, Place /*place*/, void* /*address*/, size_t /*bytes*/) {}

bool hasRoom(size_t bytes) {
  void* const gap = VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS);
  return gap != nullptr && VirtualFree(gap, 0, MEM_RELEASE);
}

bool isAllocated(const void* address, size_t bytes) {
  const auto* const start = static_cast<const char*>(address);
  MEMORY_BASIC_INFORMATION region;
  for (const char* next = start; next < start + bytes;
       next = static_cast<const char*>(region.BaseAddress) + region.RegionSize) {
    if (VirtualQuery(next, &region, sizeof region) == 0 || region.State != MEM_COMMIT) return false;
  }
  return true;
}

Bells::Bells(uint32_t process, const ChannelAddress& address)
    : toServer_(reinterpret_cast<intptr_t>(openObject(process, address.serverBell, GENERIC_WRITE))),
      fromServer_(
          reinterpret_cast<intptr_t>(openObject(process, address.clientBell, GENERIC_READ))) {}

Bells::~Bells() {
  for (const intptr_t end : {toServer_, fromServer_}) {
    if (end != -1) CloseHandle(handleIn(end));
  }
}

bool Bells::areOpen() const { return toServer_ != -1 && fromServer_ != -1; }

void Bells::ring() const {
  DWORD count = 0;
  WriteFile(handleIn(toServer_), "", 1, &count, nullptr);
}

// A read of more than one byte would wait for them all.
bool Bells::sleep() const {
  char ring = 0;
  DWORD count = 0;
  return ReadFile(handleIn(fromServer_), &ring, 1, &count, nullptr) && count == 1;
}

}  // namespace ilium::remote::system
