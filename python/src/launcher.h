// One call of a kernel from Python.
#pragma once

#include <nanobind/nanobind.h>

#include "gil.h"
#include "il/facts.h"
#include "runtime/context.h"

namespace ilium::python {

struct Program {
  std::shared_ptr<runtime::Program> compiled;
  il::KernelFacts facts;
  std::vector<std::string> warnings;
};

/// Runs one Python thread's calls on one device.
class Launcher {
 public:
  /// `stream` is 0, or the handle of the CUDA stream to work in.
  Launcher(std::shared_ptr<runtime::Device> device, uintptr_t stream);

  /// `arrays` has an array or None for each slot. `size` is the domain or the grid, where the
  /// default will not do. Waits without the GIL, and stops the kernel if a signal handler raises.
  /// If the GPU arrays all `followStream`, and the rest are constants, it does not wait.
  void run(const Program& program, const nanobind::list& arrays, std::optional<il::Extent> size,
           std::optional<il::Extent> group, bool followStream);

 private:
  /// False, with a Python error set, if it was interrupted.
  bool await(runtime::Context& context, runtime::Event event, WithoutGil& unlocked);

  void* stream_;
  std::shared_ptr<runtime::Context> context_;
};

}  // namespace ilium::python
