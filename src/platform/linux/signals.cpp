#include "platform/signals.h"

#include <csignal>

namespace ilium {

struct SignalHandlers::Actions {
  struct sigaction byNumber[NSIG];
};

SignalHandlers::SignalHandlers() : actions_(std::make_unique<Actions>()) {
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, nullptr, &actions_->byNumber[number]);
}

SignalHandlers::~SignalHandlers() = default;

void SignalHandlers::restore() const {
  const SignalHandlers current;
  for (int number = 1; number < NSIG; ++number) {
    const struct sigaction& former = actions_->byNumber[number];
    if (current.actions_->byNumber[number].sa_handler != former.sa_handler)
      sigaction(number, &former, nullptr);
  }
}

}  // namespace ilium
