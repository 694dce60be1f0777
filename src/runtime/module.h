#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/program.h"
#include "runtime/resource.h"

namespace ilium::runtime {

/// A program, and what is bound to its names. Bindings last until they are replaced.
class Module {
 public:
  struct Bindings {
    std::vector<std::shared_ptr<Resource>> resources;  ///< Parallel to il::Interface::slots.
    std::array<il::Sampler, il::kSamplers> samplers = {};
  };

  explicit Module(std::shared_ptr<Program> program);

  Program& program() const { return *program_; }

  /// Binds to a CAL name such as `i0`, `o0`, `cb0`, `g[]` or `uav0`; null unbinds. Throws, listing
  /// the program's names, if it has no such name.
  void bind(std::string_view name, std::shared_ptr<Resource> resource);
  /// Likewise by position in the program's slots.
  void bindSlot(size_t slot, std::shared_ptr<Resource> resource);

  void setSampler(unsigned number, const il::Sampler& sampler);

  /// As they stand now.
  Bindings bindings() const;

 private:
  std::shared_ptr<Program> program_;
  mutable std::mutex mutex_;
  Bindings bindings_;
};

}  // namespace ilium::runtime
