#include "codegen/llvm/cpu/processor.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/settings.h"

namespace ilium::codegen {
namespace {

using Features = llvm::StringMap<bool>;

InstructionSet bestOf(const Features& features) {
  const auto hasAll = [&](std::initializer_list<const char*> names) {
    return std::ranges::all_of(names, [&](const char* name) { return features.lookup(name); });
  };
  if (hasAll({"neon"})) return InstructionSet::Neon;
  if (hasAll({"avx512f", "avx512bw", "avx512dq", "avx512vl"})) return InstructionSet::Avx512;
  if (hasAll({"avx2", "fma"})) return InstructionSet::Avx2;
  if (hasAll({"sse4.2"})) return InstructionSet::Sse42;
  fail(ErrorKind::NotSupported, "this processor has neither SSE4.2 nor NEON");
}

InstructionSet narrowTo(const std::string& wanted, InstructionSet best) {
  for (const auto set : {InstructionSet::Sse42, InstructionSet::Avx2, InstructionSet::Avx512,
                         InstructionSet::Neon}) {
    if (wanted != Processor{set}.instructionSetName()) continue;
    if (set == best || (set < best && best != InstructionSet::Neon)) return set;
    fail(ErrorKind::NotSupported, "ILIUM_CPU_ISA is '{}', which this processor lacks", wanted);
  }
  fail(ErrorKind::InvalidArgument, "ILIUM_CPU_ISA is '{}'; it must be sse4.2, avx2, avx512 or neon",
       wanted);
}

}  // namespace

const char* Processor::instructionSetName() const {
  constexpr const char* kNames[] = {"sse4.2", "avx2", "avx512", "neon"};
  return kNames[static_cast<size_t>(instructionSet)];
}

// AMD's gathers are microcoded. So are those of Intel's Skylake to Rocket Lake, since the remedy
// for Gather Data Sampling, and there each one also waits for streaming stores to reach memory.
bool Processor::hasFastGather() const {
  constexpr std::string_view kSlowFamilies[] = {"znver",   "skylake",   "cascadelake", "cooperlake",
                                                "icelake", "tigerlake", "rocketlake"};
  return vectorBytes() > 16 && std::ranges::none_of(kSlowFamilies, [&](std::string_view family) {
           return name.starts_with(family);
         });
}

Processor Processor::host() {
  const Features features = llvm::sys::getHostCPUFeatures();
  Processor processor{bestOf(features), llvm::sys::getProcessTriple(),
                      llvm::sys::getHostCPUName().str()};
  if (const auto wanted = readSetting("ILIUM_CPU_ISA")) {
    processor.instructionSet = narrowTo(*wanted, processor.instructionSet);
  }

  std::set<std::string> sorted;  // The text is part of a cache key.
  for (const auto& feature : features)
    sorted.insert((feature.second ? "+" : "-") + feature.first().str());
  for (const std::string& feature : sorted) processor.features += feature + ",";
  // Taking a feature away also takes all that build on it.
  if (processor.instructionSet == InstructionSet::Avx2) processor.features += "-avx512f,";
  if (processor.instructionSet == InstructionSet::Sse42) processor.features += "-avx,";
  // On memory, Intel's `add` takes fewer operations than its `inc`.
  if (processor.instructionSet != InstructionSet::Neon) processor.features += "+slow-incdec,";
  processor.features.pop_back();
  return processor;
}

}  // namespace ilium::codegen
