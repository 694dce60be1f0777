#pragma once

#include <memory>

namespace ilium {

/// How the process handles each signal at one moment.
class SignalHandlers {
 public:
  SignalHandlers();
  ~SignalHandlers();

  /// Undoes the changes since then.
  void restore() const;

 private:
  struct Actions;
  std::unique_ptr<Actions> actions_;
};

}  // namespace ilium
