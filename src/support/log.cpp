#include "support/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "support/configuration.h"
#include "support/error.h"
#include "support/system.h"

namespace ilium {
namespace {

constexpr std::array<std::string_view, 6> kLevelNames = {"off",  "error", "warning",
                                                         "info", "debug", "trace"};

std::mutex captureMutex;
LogCapture* capture = nullptr;
std::atomic<LogLevel> capturedLevel = LogLevel::Off;

LogLevel readLevel() {
  // A Configuration would need memory, which so short a string does not.
  const std::string name = environmentVariable(variableOf(Setting::Log)).value_or("off");
  for (size_t level = 0; level < kLevelNames.size(); ++level) {
    if (name == kLevelNames[level]) return static_cast<LogLevel>(level);
  }
  std::fprintf(stderr,
               "ilium: warning: ILIUM_LOG is '%s', not one of off, error, warning, info, debug "
               "and trace; using info\n",
               name.c_str());
  return LogLevel::Info;
}

LogLevel printedLevel() {
  static const LogLevel level = readLevel();
  return level;
}

}  // namespace

bool isLogged(LogLevel level) { return level <= printedLevel() || level <= capturedLevel; }

void writeLog(LogLevel level, std::string_view message) {
  if (level <= capturedLevel) {
    const std::lock_guard lock(captureMutex);
    if (capture != nullptr && level <= capture->level_) {
      capture->messages_.emplace_back(message);
      return;
    }
  }
  if (level > printedLevel()) return;
  const std::string line =
      fmt::format("ilium: {}: {}\n", kLevelNames[static_cast<size_t>(level)], message);
  ignoringFailure([&] { fmt::print(stderr, "{}", line); });  // It converts for a Windows console.
  if constexpr (kIsWindows) std::fflush(stderr);  // It is buffered there, unless it is a console.
}

LogCapture::LogCapture(LogLevel level) : level_(level) {
  const std::lock_guard lock(captureMutex);
  capture = this;
  capturedLevel = level;
}

LogCapture::~LogCapture() {
  const std::lock_guard lock(captureMutex);
  capture = nullptr;
  capturedLevel = LogLevel::Off;
}

std::vector<std::string> LogCapture::take() {
  const std::lock_guard lock(captureMutex);
  return std::exchange(messages_, {});
}

}  // namespace ilium
