// Images, modules and their names.
#include <cstring>

#include "cal/common/image.h"
#include "cal/rt/card.h"
#include "cal/rt/handles.h"
#include "il/facts.h"
#include "il/limits.h"

using namespace ilium;
using namespace ilium::cal;

namespace {

/// Asking again gives the same handle: clients ask at every launch, and never release one.
template <typename Make>
Handle symbolHandle(ModuleEntry& module, CALmodule handle, std::string_view text,
                    const Make& make) {
  const std::lock_guard lock(module.mutex);
  if (const auto known = module.symbols.find(text); known != module.symbols.end()) {
    return known->second;
  }
  const Handle symbol = add(make(), handle);
  module.symbols.emplace(text, symbol);
  return symbol;
}

std::shared_ptr<NameEntry> resolveName(const std::shared_ptr<ModuleEntry>& module,
                                       std::string_view text) {
  const runtime::Program& program = module->module.program();
  auto name = std::make_shared<NameEntry>();
  name->of = module;
  name->text = text;
  name->slot = program.findSlot(text);
  if (name->slot) return name;
  for (unsigned sampler = 0; sampler < il::kSamplers; ++sampler) {
    if ((program.interface().samplers >> sampler & 1) != 0 && text == fmt::format("s{}", sampler)) {
      name->sampler = sampler;
      return name;
    }
  }
  for (const auto& [number, elements] : program.parsed().declarations.indexedTemps) {
    if (text == fmt::format("x{}[]", number)) return name;
  }
  fail(ErrorKind::InvalidArgument, "the kernel has no '{}'; it has {}", text, program.slotNames());
}

CALfuncInfo describe(const il::Program& program) {
  const il::Declarations& declared = program.declarations;
  const il::KernelFacts facts = il::factsOf(program);
  const il::Extent group = declared.largestGroup();
  const il::Extent grid = declared.gridSize.value_or(il::Extent{});
  const CALuint threads = group[0] * group[1] * group[2];
  return {
      .numSharedGPRUser = declared.sharedRegisters,
      .numSharedGPRTotal = declared.sharedRegisters,
      .numThreadPerGroup = threads,
      .numThreadPerGroupX = group[0],
      .numThreadPerGroupY = group[1],
      .numThreadPerGroupZ = group[2],
      .totalNumThreadGroup = grid[0] * grid[1] * grid[2],
      .numWavefrontPerSIMD = std::max((threads + il::kWavefrontSize - 1) / il::kWavefrontSize, 1U),
      .wavefrontSize = il::kWavefrontSize,
      .numGPRsAvailable = il::kMaxTemporaries,
      .numGPRsUsed = static_cast<CALuint>(facts.temporaries),
      .LDSSizeAvailable = il::kMaxLdsBytes,
      .LDSSizeUsed = static_cast<CALuint>(facts.ldsBytes),
      .stackSizeAvailable = il::kMaxNesting};
}

/// Later headers put new fields in the middle.
struct FuncInfoOf2009 {
  explicit FuncInfoOf2009(const CALfuncInfo& info)
      : maxScratchRegsNeeded(info.maxScratchRegsNeeded),
        numSharedGPRUser(info.numSharedGPRUser),
        numSharedGPRTotal(info.numSharedGPRTotal),
        eCsSetupMode(info.eCsSetupMode),
        numThreadPerGroup(info.numThreadPerGroup),
        totalNumThreadGroup(info.totalNumThreadGroup),
        wavefrontPerSIMD(info.numWavefrontPerSIMD),
        numWavefrontPerSIMD(info.numWavefrontPerSIMD),
        isMaxNumWavePerSIMD(info.isMaxNumWavePerSIMD),
        setBufferForNumGroup(info.setBufferForNumGroup) {}

  CALuint maxScratchRegsNeeded, numSharedGPRUser, numSharedGPRTotal;
  CALboolean eCsSetupMode;
  CALuint numThreadPerGroup, totalNumThreadGroup, wavefrontPerSIMD, numWavefrontPerSIMD;
  CALboolean isMaxNumWavePerSIMD, setBufferForNumGroup;
};
static_assert(sizeof(FuncInfoOf2009) == 40);

}  // namespace

CALresult calImageRead(CALimage* image, const CALvoid* buffer, CALuint size) {
  return call(__func__, {image, buffer, size}, [&] {
    CALimage& result = output(image, "image");
    result = addImage(deserialize({static_cast<const char*>(required(buffer, "buffer")), size}));
  });
}

CALresult calImageFree(CALimage image) {
  return call(__func__, {image}, [&] { freeImage(image); });
}

CALresult calModuleLoad(CALmodule* module, CALcontext context, CALimage image) {
  return call(__func__, {module, context, image}, [&] {
    CALmodule& result = output(module, "module");
    find<ContextEntry>(context);
    const Image objects = findImage(image);
    result = add(std::make_shared<ModuleEntry>(objectFor(objects, machine()->target)), context);
  });
}

CALresult calModuleUnload(CALcontext context, CALmodule module) {
  return call(__func__, {context, module}, [&] { remove<ModuleEntry>(module, context); });
}

CALresult calModuleGetEntry(CALfunc* func, CALcontext context, CALmodule module,
                            const CALchar* entryName) {
  return call(__func__, {func, context, module, entryName}, [&] {
    CALfunc& result = output(func, "func");
    const auto entry = find<ModuleEntry>(module, context);
    if (std::string_view(required(entryName, "entryName")) != "main") {
      fail(ErrorKind::InvalidArgument, "the kernel has no entry '{}'; it has 'main'", entryName);
    }
    result = symbolHandle(*entry, module, "entry main", [&] {
      auto created = std::make_shared<FuncEntry>();
      created->of = entry;
      return created;
    });
  });
}

CALresult calModuleGetName(CALname* name, CALcontext context, CALmodule module,
                           const CALchar* symbol) {
  return call(__func__, {name, context, module, symbol}, [&] {
    CALname& result = output(name, "name");
    const auto entry = find<ModuleEntry>(module, context);
    const std::string key = std::string("name ") + required(symbol, "symbol");
    result = symbolHandle(*entry, module, key, [&] { return resolveName(entry, symbol); });
  });
}

CALresult calModuleGetFuncInfo(CALfuncInfo* info, CALcontext context, CALmodule module,
                               CALfunc func) {
  return call(__func__, {info, context, module, func}, [&] {
    const auto entry = find<ModuleEntry>(module, context);
    if (find<FuncEntry>(func, context)->of != entry) {
      refuse(CAL_RESULT_BAD_HANDLE, "func {} is not of module {}", func, module);
    }
    required(info, "info");
    const CALfuncInfo described = describe(entry->module.program().parsed());
    if (hasHeadersOf2009()) {
      const FuncInfoOf2009 older(described);
      std::memcpy(static_cast<void*>(info), &older, sizeof older);
    } else {
      *info = described;
    }
  });
}

CALresult calCtxSetMem(CALcontext context, CALname name, CALmem mem) {
  return call(__func__, {context, name, mem}, [&] {
    const auto entry = find<NameEntry>(name, context);
    if (entry->sampler) {
      refuse(CAL_RESULT_BAD_NAME_TYPE, "'{}' is a sampler, which takes no memory", entry->text);
    }
    const auto bound = mem == 0 ? nullptr : find<MemEntry>(mem, context)->of;
    if (bound && !bound->resource->isUsableOn(*find<ContextEntry>(context)->context.device())) {
      refuse(CAL_RESULT_BAD_HANDLE,
             "mem {} belongs to another device than context {}, which can only copy it", mem,
             context);
    }
    if (!entry->slot) return;
    runtime::Module& module = entry->of->module;
    const runtime::Program& program = module.program();
    const bool isFormatted = program.isFormatted(program.interface().slots[*entry->slot]);
    module.bindSlot(*entry->slot, !bound ? nullptr : isFormatted ? bound->resource : bound->padded);
  });
}
