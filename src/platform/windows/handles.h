// What all the code for Windows shares.
#pragma once

#include <windows.h>

#include <array>
#include <bit>
#include <memory>
#include <string>

#include "platform/file.h"

namespace ilium {

/// Only 32 bits of a handle count, so it can stand where Linux has a file descriptor.
inline HANDLE handleOf(int number) { return std::bit_cast<HANDLE>(intptr_t{number}); }
inline int numberOf(HANDLE handle) { return static_cast<int>(reinterpret_cast<intptr_t>(handle)); }

struct HandleCloser {
  void operator()(HANDLE handle) const {
    if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
  }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

struct LocalFreer {
  void operator()(void* memory) const { LocalFree(memory); }
};

std::string describeCause(DWORD cause);

[[noreturn]] void failTo(const char* verb, const Path& path, DWORD cause = GetLastError());

/// The path as the system's functions take it, however long it is.
std::wstring systemPath(const Path& path);

/// Opens a file or a folder, and keeps nobody else from it. Gives null on failure.
OwnedHandle openExisting(const Path& path, DWORD access);

/// Of an open file or folder: absolute, and free of links.
Path finalPathOf(HANDLE file, const Path& opened);

/// The same by whichever path a file or a folder is reached. Nothing on failure.
using FileIdentity = std::array<DWORD, 3>;
std::optional<FileIdentity> identityOf(const Path& path);

}  // namespace ilium
