#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace ilium::python {

/// Lets other Python threads run for a scope.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil() { reacquire(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  /// Runs Python's signal handlers. True, with the error set, if one raised.
  bool signalHandlerRaised() {
    reacquire();
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  // As it exits, Python before 3.14 ends a daemon thread here by unwinding its stack, which would
  // abort the process. Later versions leave the thread waiting, and so does this.
  void reacquire() noexcept {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* state_;
};

}  // namespace ilium::python
