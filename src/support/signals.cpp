#include "support/signals.h"

namespace ilium {

SignalHandlers::SignalHandlers() : actions_(NSIG) {
  for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &actions_[number]);
}

void SignalHandlers::restore() const {
  const SignalHandlers current;
  for (int number = 1; number < NSIG; ++number) {
    if (current.actions_[number].sa_handler != actions_[number].sa_handler) {
      sigaction(number, &actions_[number], nullptr);
    }
  }
}

}  // namespace ilium
