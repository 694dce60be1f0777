// The client uses this too, so it needs no library.
#pragma once

#include <windows.h>

namespace ilium {

/// Null if this system does not have it.
template <typename Function>
Function* systemFunction(const wchar_t* library, const char* name) {
  return __builtin_bit_cast(Function*, GetProcAddress(GetModuleHandleW(library), name));
}

}  // namespace ilium
