// Which extensions there are, and their functions by name.
#include <algorithm>
#include <span>

#include "cal/common/call.h"
#include "cal/rt/procedures.h"

using namespace ilium;
using namespace ilium::cal;

namespace {

/// Those that only AMD's private header named.
enum PrivateExtension : CALuint {
  kViews = 0x8008,
  kWaiting = 0x8009,
  kRawCopy = 0x800B,
  kAtomicCounters = 0x8011,
  kCacheFlush = 0x8016,
  kPartialCopy = 0x8017,
};

struct Procedure {
  template <typename Function>
  Procedure(CALuint extension, std::string_view name, Function* function)
      : extension(extension), name(name), address(reinterpret_cast<CALextproc>(function)) {}

  CALuint extension;
  std::string_view name;
  CALextproc address;
};

std::span<const Procedure> procedures() {
  static const Procedure all[] = {
      {CAL_EXT_COUNTERS, "calCtxCreateCounter", calCtxCreateCounter},
      {CAL_EXT_COUNTERS, "calCtxDestroyCounter", calCtxDestroyCounter},
      {CAL_EXT_COUNTERS, "calCtxBeginCounter", calCtxBeginCounter},
      {CAL_EXT_COUNTERS, "calCtxEndCounter", calCtxEndCounter},
      {CAL_EXT_COUNTERS, "calCtxGetCounter", calCtxGetCounter},
      {CAL_EXT_DOMAIN_PARAMS, "calCtxRunProgramParams", calCtxRunProgramParams},
      {CAL_EXT_RES_CREATE, "calResCreate1D", calResCreate1D},
      {CAL_EXT_RES_CREATE, "calResCreate2D", calResCreate2D},
      {CAL_EXT_COMPUTE_SHADER, "calCtxRunProgramGrid", calCtxRunProgramGrid},
      {CAL_EXT_COMPUTE_SHADER, "calCtxRunProgramGridArray", calCtxRunProgramGridArray},
      {CAL_EXT_COMPUTE_SHADER, "calModuleGetFuncInfo", calModuleGetFuncInfo},
      {CAL_EXT_SAMPLER_PARAM, "calCtxSetSamplerParams", calCtxSetSamplerParams},
      {CAL_EXT_SAMPLER_PARAM, "calCtxSetSamplerParameter", calCtxSetSamplerParams},
      {CAL_EXT_SAMPLER_PARAM, "calCtxGetSamplerParams", calCtxGetSamplerParams},
      {CAL_EXT_SAMPLER_PARAM, "calCtxGetSamplerParameter", calCtxGetSamplerParams},
      {kViews, "calResAllocView", calResAllocView},
      {kWaiting, "calCtxWaitForEvents", calCtxWaitForEvents},
      {kRawCopy, "calMemCopyRaw", calMemCopyRaw},
      {kAtomicCounters, "calReadAtomicCounter", calReadAtomicCounter},
      {kAtomicCounters, "calWriteAtomicCounter", calWriteAtomicCounter},
      {kCacheFlush, "calCtxFlushCache", calCtxFlushCache},
      {kPartialCopy, "calMemCopyPartial", calMemCopyPartial},
  };
  return all;
}

void checkSupported(CALuint extension) {
  if (std::ranges::count(procedures(), extension, &Procedure::extension) > 0) return;
  if (extension == CAL_EXT_D3D9 || extension == CAL_EXT_D3D10) {
    refuse(CAL_RESULT_NOT_SUPPORTED, "Ilium does not share resources with Direct3D");
  }
  refuse(CAL_RESULT_NOT_SUPPORTED, "Ilium does not have extension {:#x}", extension);
}

}  // namespace

CALresult calExtSupported(CALextid extension) {
  return call(__func__, {valueOf(extension)}, [&] { checkSupported(valueOf(extension)); });
}

CALresult calExtGetVersion(CALuint* major, CALuint* minor, CALextid extension) {
  return call(__func__, {major, minor, valueOf(extension)}, [&] {
    CALuint& result = output(major, "major");
    output(minor, "minor");
    checkSupported(valueOf(extension));
    result = 1;
  });
}

CALresult calExtGetProc(CALextproc* procedure, CALextid extension, const CALchar* name) {
  return call(__func__, {procedure, valueOf(extension), name}, [&] {
    CALextproc& result = output(procedure, "procedure");
    checkSupported(valueOf(extension));
    for (const Procedure& known : procedures()) {
      if (known.extension != valueOf(extension) || known.name != required(name, "name")) continue;
      result = known.address;
      return;
    }
    refuse(CAL_RESULT_NOT_SUPPORTED, "extension {:#x} has no '{}'", valueOf(extension), name);
  });
}
