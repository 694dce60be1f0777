#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

namespace ilium {

/// Changes in the child of every fork after the first call. Whoever owns threads compares it with
/// the value from when they started: if it differs they are gone, and their locks may be held.
uint32_t forkGeneration();

/// Holds something with threads or locks, and makes it anew in the child of a fork. The parent's is
/// abandoned there, since nobody is left to unlock it or to be joined.
template <typename T>
class PerProcess {
 public:
  /// `parent` is null at first.
  using Make = std::function<T(const T* parent)>;

  explicit PerProcess(Make make = [](const T* /*parent*/) { return T(); })
      : make_(std::move(make)), current_(new Instance{forkGeneration(), make_(nullptr)}) {}
  ~PerProcess() {
    if (current_.load()->generation == forkGeneration()) delete current_;
  }

  T& get() {
    Instance* known = current_;
    if (known->generation == forkGeneration()) return known->value;
    std::unique_ptr<Instance> fresh(new Instance{forkGeneration(), make_(&known->value)});
    return (current_.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known)->value;
  }

 private:
  struct Instance {
    uint32_t generation;
    T value;
  };
  Make make_;
  std::atomic<Instance*> current_;
};

}  // namespace ilium
