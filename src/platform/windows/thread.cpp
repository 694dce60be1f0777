#include "platform/thread.h"

#include <process.h>

#include "platform/waiting.h"
#include "platform/windows/handles.h"
#include "platform/windows/system_function.h"
#include "support/error.h"
#include "support/float_mode.h"
#include "support/windows/wide_text.h"

namespace ilium {

struct Thread::State {
  std::function<void()> body;
  std::wstring name;
  OwnedHandle isDone;

  static unsigned run(void* pointer) {
    const auto* state = static_cast<State*>(pointer);
    using Describe = HRESULT(HANDLE thread, const wchar_t* name);
    if (auto* describe = systemFunction<Describe>(L"kernelbase.dll", "SetThreadDescription"))
      describe(GetCurrentThread(), state->name.c_str());
    const ScopedFloatMode mode(Denormals::Keep);
    state->body();
    SetEvent(state->isDone.get());
    return 0;
  }
};

Thread::Thread(const char* name, std::function<void()> body)
    : state_(std::make_unique<State>(State{std::move(body), widen(name)})) {
  constexpr unsigned kStackBytes = 32 << 20;
  state_->isDone.reset(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  const uintptr_t thread = !state_->isDone
                               ? 0
                               : _beginthreadex(nullptr, kStackBytes, State::run, state_.get(),
                                                STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (thread == 0)
    fail(ErrorKind::System, "cannot start a thread: {}", describeCause(GetLastError()));
  CloseHandle(std::bit_cast<HANDLE>(thread));
}

Thread::Thread(Thread&& other) noexcept = default;

// It waits for the body, not the thread. A thread needs the loader's lock to end, and a library
// that shuts CAL down while it is being unloaded holds that.
Thread::~Thread() {
  if (state_) WaitForSingleObject(state_->isDone.get(), INFINITE);
}

uint64_t defaultStackBytes() {
  const auto* const program = reinterpret_cast<const char*>(GetModuleHandleW(nullptr));
  const LONG offset = reinterpret_cast<const IMAGE_DOS_HEADER*>(program)->e_lfanew;
  const auto* const headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(program + offset);
  return headers->OptionalHeader.SizeOfStackReserve;
}

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();

bool haveOtherThreadsEnded() { return RtlDllShutdownInProgress() != 0; }

// Nothing cancels a thread here.
NoCancellation::NoCancellation() = default;
NoCancellation::~NoCancellation() = default;

void waitForChange(const std::atomic<uint32_t>& word, uint32_t old) {
  while (word == old)
    WaitOnAddress(const_cast<std::atomic<uint32_t>*>(&word), &old, sizeof old, INFINITE);
}

void announceChange(std::atomic<uint32_t>& word) { WakeByAddressAll(&word); }

}  // namespace ilium
