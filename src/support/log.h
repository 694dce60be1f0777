#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/error.h"

namespace ilium {

/// The values of ILIUM_LOG. With none set, Ilium prints nothing.
enum class LogLevel { Off, Error, Warning, Info, Debug, Trace };

bool isLogged(LogLevel level);

/// Writes one whole line to standard error. Safe from any thread.
void writeLog(LogLevel level, std::string_view message);

/// With no memory for the line, it is dropped.
template <typename... Args>
void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) noexcept {
  ignoringFailure([&] {
    if (isLogged(level)) writeLog(level, fmt::format(format, std::forward<Args>(args)...));
  });
}

/// While it lives, collects the messages of all threads up to `level`, in place of printing them.
/// Only one may exist at a time.
class LogCapture {
 public:
  explicit LogCapture(LogLevel level);
  ~LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  /// The messages since the last call.
  std::vector<std::string> take();

 private:
  friend void writeLog(LogLevel level, std::string_view message);

  LogLevel level_;
  std::vector<std::string> messages_;
};

}  // namespace ilium
