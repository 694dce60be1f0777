#include "support/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "support/configuration.h"

namespace ilium {
namespace {

constexpr std::array<std::string_view, 6> kLevelNames = {"off",  "error", "warning",
                                                         "info", "debug", "trace"};

std::mutex captureMutex;
LogCapture* capture = nullptr;
std::atomic<LogLevel> capturedLevel = LogLevel::Off;

LogLevel readLevel() {
  const char* name = std::getenv(variableOf(Setting::Log));  // A Configuration would need memory.
  if (name == nullptr || *name == '\0') return LogLevel::Off;
  for (size_t level = 0; level < kLevelNames.size(); ++level) {
    if (name == kLevelNames[level]) return static_cast<LogLevel>(level);
  }
  std::fprintf(stderr,
               "ilium: warning: ILIUM_LOG is '%s', not one of off, error, warning, info, debug "
               "and trace; using info\n",
               name);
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
  std::fwrite(line.data(), 1, line.size(), stderr);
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
