#include "platform/thread.h"

#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <system_error>

#include "platform/processors.h"
#include "support/error.h"

namespace ilium {

struct Thread::State {
  std::function<void()> body;
  const char* name = nullptr;
  pthread_t handle{};

  static void* run(void* pointer) {
    const auto* state = static_cast<State*>(pointer);
    pthread_setname_np(pthread_self(), state->name);
    std::fesetenv(FE_DFL_ENV);  // A new thread inherits its creator's floating-point mode.
    allowAllUsableCores();
    // A driver may set a stack for signals, which AddressSanitizer would free as its own.
    stack_t signalStack = {};
    sigaltstack(nullptr, &signalStack);
    state->body();
    sigaltstack(&signalStack, nullptr);
    return nullptr;
  }
};

Thread::Thread(const char* name, std::function<void()> body)
    : state_(std::make_unique<State>(State{std::move(body), name})) {
  constexpr size_t kStackBytes = size_t{32} << 20;
  sigset_t allSignals, formerMask;
  sigfillset(&allSignals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_sigmask(SIG_SETMASK, &allSignals, &formerMask);  // The new thread inherits this.
  const int error = pthread_create(&state_->handle, &attributes, State::run, state_.get());
  pthread_sigmask(SIG_SETMASK, &formerMask, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    fail(ErrorKind::System, "cannot start a thread: {}", std::generic_category().message(error));
  }
}

Thread::Thread(Thread&& other) noexcept = default;

Thread::~Thread() {
  if (state_) pthread_join(state_->handle, nullptr);
}

uint64_t defaultStackBytes() {
  pthread_attr_t attributes;
  size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

NoCancellation::NoCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }

NoCancellation::~NoCancellation() { pthread_setcancelstate(previous_, nullptr); }

}  // namespace ilium
