#pragma once

#include <map>
#include <string>

namespace ilium::codegen {

/// This machine's processor, as LLVM spells it.
struct HostProcessor {
  std::string triple, name;
  std::map<std::string, bool> features;
};

HostProcessor detectHostProcessor();

}  // namespace ilium::codegen
