#pragma once

#include <csignal>
#include <vector>

namespace ilium {

/// How the process handles each signal at one moment.
class SignalHandlers {
 public:
  SignalHandlers();

  /// Undoes the changes since then.
  void restore() const;

 private:
  std::vector<struct sigaction> actions_;  ///< By signal number.
};

}  // namespace ilium
