#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace ilium {

enum class ErrorKind {
  InvalidArgument,  ///< The caller passed something that cannot be right.
  InvalidKernel,    ///< The IL text is at fault.
  NotSupported,     ///< Valid, but beyond Ilium or this device.
  OutOfMemory,
  System,    ///< A driver or the operating system failed.
  Internal,  ///< A fault in Ilium itself.
};

/// Every failure inside Ilium. The message names the cause and is fit to show to a user.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message)
      : std::runtime_error(kind == ErrorKind::Internal ? "internal error in Ilium: " + message
                                                       : message),
        kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

/// In a catch block, the exception at hand as an Error.
Error currentError();

/// For a destructor's tidying that needs memory, and that nothing depends on.
template <typename Work>
void ignoringFailure(const Work& work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace ilium
