// Sequences of CAL calls, with handles that are stale, of the wrong kind or made up.
#include <CAL/cal_ext_counter.h>
#include <CAL/calcl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "fuzz/fuzzing.h"

namespace ilium::fuzz {
namespace {

constexpr const char* kKernels[] = {
    ("il_ps_2_0 dcl_output_generic o0 dcl_cb cb0[2] dcl_resource_id(0)_type(2d,unnorm) dcl_input "
     "v0 "
     "sample_resource(0)_sampler(0) r0, v0 mul o0, r0, cb0[1] end"),
    "il_ps_2_0 dcl_input v0 dcl_output_generic o0 mov o0, v0 end",
    "il_cs_2_0 dcl_max_thread_per_group 64 iadd g[vAbsTidFlat.x], g[vAbsTidFlat.x], vAbsTid end",
    "il_cs_2_0 dcl_num_thread_per_group 4 dcl_raw_uav_id(0) uav_add_id(0) vAbsTid.x, vAbsTid.x end",
    "il_ps_2_0 dcl_output_generic o0 whileloop endloop end",
    "not a kernel",
};
constexpr const char* kNames[] = {"o0", "i0", "cb0", "g[]", "uav0", "s0", "main", "", nullptr};

enum class Kind { Device, Context, Resource, Mem, Module, Func, Name, Counter, Event };

template <typename... Arguments>
CALresult callExtension(CALuint extension, const char* name, Arguments... arguments) {
  CALextid id{};
  std::memcpy(&id, &extension, sizeof id);
  CALextproc address = nullptr;
  const CALresult found = calExtGetProc(&address, id, name);
  if (found != CAL_RESULT_OK) return found;
  return reinterpret_cast<CALresult (*)(Arguments...)>(address)(arguments...);
}

/// Reads its choices from the input. A zero is always the most sensible one.
class Caller {
 public:
  explicit Caller(std::string_view choices) : choices_(choices) {}

  void run() {
    calInit();
    prepare();
    while (!choices_.empty()) perform([&] { return anyCall(); });
    calShutdown();
    for (CALimage image : images_) calImageFree(image);
  }

 private:
  using enum Kind;

  uint8_t byte() {
    if (choices_.empty()) return 0;
    const char first = choices_.front();
    choices_.remove_prefix(1);
    return first;
  }

  template <typename List>
  auto oneOf(const List& list) {
    return list[std::size(list) - 1 - byte() % std::size(list)];
  }

  /// Small, or on the far side of a limit. Sizes in between would only fill memory.
  CALuint number() {
    constexpr CALuint kEdges[] = {0, 16385, 65536, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFF};
    const uint8_t choice = byte();
    return choice < 224 ? choice % 112 + 1 : oneOf(kEdges);
  }
  CALuint small() { return byte() < 240 ? byte() % 8 : number(); }
  CALformat format() { return static_cast<CALformat>((CAL_FORMAT_FLOAT_4 + byte()) % 64); }

  CALuint handle(Kind kind) {
    const uint8_t choice = byte();
    const auto& given = given_[choice < 240 ? kind : static_cast<Kind>(choice % 9)];
    const CALuint chosen = choice == 255 || given.empty() ? number() : oneOf(given);
    usedStale_ |= kind != Event && released_.contains(chosen);
    return chosen;
  }

  CALuint* fresh(Kind kind) {
    made_ = {kind, 0};
    return byte() == 255 ? nullptr : &made_.second;
  }

  CALuint releasing(Kind kind) { return releasing_ = handle(kind); }

  template <typename Call>
  void perform(const Call& call) {
    usedStale_ = false;
    made_.second = releasing_ = 0;
    const CALresult result = call();
    if (result == CAL_RESULT_OK) {
      require(!usedStale_, "a stale handle is refused");
      if (made_.second != 0) given_[made_.first].push_back(made_.second);
      if (releasing_ != 0) released_.insert(releasing_);
    } else if (result != CAL_RESULT_PENDING && result != CAL_RESULT_ALREADY) {
      require(*calGetErrorString() != '\0' || *calclGetErrorString() != '\0', "it says why");
      requireNoInternalError(calGetErrorString());
    }
  }

  /// Gets as far as a launch, which random calls would take long to do.
  void prepare() {
    perform([&] { return calDeviceOpen(fresh(Device), byte() % 2); });
    perform([&] { return calCtxCreate(fresh(Context), handle(Device)); });
    perform([&] { return load(); });
    perform(
        [&] { return calModuleGetEntry(fresh(Func), handle(Context), handle(Module), "main"); });
    for (const char* name : std::span(kNames).first(6)) {
      perform(
          [&] { return calResAllocLocal2D(fresh(Resource), handle(Device), 9, 5, format(), 0); });
      perform([&] { return calCtxGetMem(fresh(Mem), handle(Context), handle(Resource)); });
      perform([&] { return calModuleGetName(fresh(Name), handle(Context), handle(Module), name); });
      if (made_.second == 0) continue;
      perform([&] { return calCtxSetMem(handle(Context), handle(Name), handle(Mem)); });
    }
  }

  CALresult load() {
    CALobject object = nullptr;
    calclCompile(&object, CAL_LANGUAGE_IL, kKernels[byte() % std::size(kKernels)],
                 CAL_TARGET_CYPRESS);
    calclLink(&images_.emplace_back(), &object, 1);
    calclFreeObject(object);
    return calModuleLoad(fresh(Module), handle(Context), oneOf(images_));
  }

  CALresult mapAndFill() {
    void* pointer = nullptr;
    CALuint pitch = 0;
    const CALresult result = calResMap(&pointer, &pitch, handle(Resource), small());
    if (result == CAL_RESULT_OK) *static_cast<uint8_t*>(pointer) = byte();
    return result;
  }

  CALresult anyCall() {
    switch (byte() % 4) {
      case 0: return sessionCall();
      case 1: return resourceCall();
      case 2: return moduleCall();
      default: return workCall();
    }
  }

  CALresult sessionCall() {
    std::vector<CALuint> facts(byte() % 64 + 1);
    facts[0] = facts.size() * sizeof(CALuint);
    CALuint word = 0;
    switch (byte() % 12) {
      case 0: return calInit();
      case 1: return byte() == 255 ? calShutdown() : calDeviceGetCount(&word);
      case 2: return calDeviceOpen(fresh(Device), small());
      case 3: return calDeviceClose(releasing(Device));
      case 4: return calCtxCreate(fresh(Context), handle(Device));
      case 5: return calCtxDestroy(releasing(Context));
      case 6: return calDeviceGetAttribs(reinterpret_cast<CALdeviceattribs*>(&facts[0]), small());
      case 7:
        return calDeviceGetStatus(reinterpret_cast<CALdevicestatus*>(&facts[0]), handle(Device));
      case 8: return callExtension(0x8011, "calReadAtomicCounter", handle(Device), small(), &word);
      case 9: return callExtension(0x8011, "calWriteAtomicCounter", handle(Device), small(), 1U);
      case 10: return calExtSupported(static_cast<CALextid>(CAL_EXT_D3D9 + byte()));
      default: return counterCall();
    }
  }

  CALresult counterCall() {
    const auto call = [](const char* name, auto... arguments) {
      return callExtension(CAL_EXT_COUNTERS, name, arguments...);
    };
    float value = 0;
    switch (byte() % 5) {
      case 0: return call("calCtxCreateCounter", fresh(Counter), handle(Context), small());
      case 1: return call("calCtxBeginCounter", handle(Context), handle(Counter));
      case 2: return call("calCtxEndCounter", handle(Context), handle(Counter));
      case 3: return call("calCtxGetCounter", &value, handle(Context), handle(Counter));
      default: return call("calCtxDestroyCounter", handle(Context), releasing(Counter));
    }
  }

  CALresult resourceCall() {
    switch (byte() % 11) {
      case 0:
        return calResAllocLocal1D(fresh(Resource), handle(Device), number(), format(), small());
      case 1:
        return calResAllocLocal2D(fresh(Resource), handle(Device), number(), number(), format(), 0);
      case 2: {
        std::vector<CALdevice> devices(byte() % 3);
        for (CALdevice& device : devices) device = handle(Device);
        return calResAllocRemote2D(fresh(Resource), devices.data(), devices.size(), number(),
                                   number(), format(), small());
      }
      case 3: {
        const CALuint offset = byte() * 4;
        return callExtension(CAL_EXT_RES_CREATE, "calResCreate2D", fresh(Resource), handle(Device),
                             &userMemory_[offset], number(), number(), format(),
                             static_cast<CALuint>(userMemory_.size() - offset), 0U);
      }
      case 4:
        return callExtension(0x8008, "calResAllocView", fresh(Resource), handle(Resource),
                             handle(Device), CALdomain3D{small(), small(), byte() / 200U},
                             CALdomain{small(), small(), 0, 0}, format(), 0U, 2U, 0U);
      case 5: return calResFree(releasing(Resource));
      case 6: return mapAndFill();
      case 7: return calResUnmap(handle(Resource));
      case 8: return calCtxReleaseMem(handle(Context), releasing(Mem));
      default: return calCtxGetMem(fresh(Mem), handle(Context), handle(Resource));
    }
  }

  CALresult moduleCall() {
    std::array<CALuint, 4> values = {small(), 0, 0, 0};
    CALfuncInfo info;
    switch (byte() % 10) {
      case 0: return load();
      case 1: return calModuleUnload(handle(Context), releasing(Module));
      case 2: return calImageFree(oneOf(images_));
      case 3: return calModuleGetEntry(fresh(Func), handle(Context), handle(Module), oneOf(kNames));
      case 4: return calModuleGetName(fresh(Name), handle(Context), handle(Module), oneOf(kNames));
      case 5: return calModuleGetFuncInfo(&info, handle(Context), handle(Module), handle(Func));
      case 6:
        return callExtension(CAL_EXT_SAMPLER_PARAM,
                             byte() < 128 ? "calCtxSetSamplerParams" : "calCtxGetSamplerParams",
                             handle(Context), handle(Name), small(),
                             byte() == 255 ? nullptr : values.data());
      default: return calCtxSetMem(handle(Context), handle(Name), handle(Mem));
    }
  }

  CALresult workCall() {
    const auto domain = [&] { return CALdomain{small(), small(), number(), number()}; };
    const auto grid = [&] {
      return CALprogramGrid{handle(Func), {number(), 1, 1}, {number(), small(), 1}, 0};
    };
    switch (byte() % 11) {
      case 0: {
        const CALdomain pixels = domain();
        return calCtxRunProgram(fresh(Event), handle(Context), handle(Func), &pixels);
      }
      case 1: {
        const CALdomain pixels = domain();
        const CALdomainparam corners = {{.lr = {1e30F, -7, 0, 0}}};
        return callExtension(CAL_EXT_DOMAIN_PARAMS, "calCtxRunProgramParams", fresh(Event),
                             handle(Context), handle(Func), &pixels, &corners);
      }
      case 2: {
        CALprogramGrid groups = grid();
        return calCtxRunProgramGrid(fresh(Event), handle(Context), &groups);
      }
      case 3: {
        std::vector<CALprogramGrid> grids(byte() % 3);
        std::ranges::generate(grids, grid);
        CALprogramGridArray array{grids.data(), static_cast<CALuint>(grids.size()), 0};
        return calCtxRunProgramGridArray(fresh(Event), handle(Context), &array);
      }
      case 4: return calMemCopy(fresh(Event), handle(Context), handle(Mem), handle(Mem), 0);
      case 5:
        return callExtension(0x800B, "calMemCopyRaw", fresh(Event), handle(Context), handle(Mem),
                             small(), handle(Mem), small(), number(), 0U);
      case 6: {
        const CALuint from[] = {small(), small(), 0}, to[] = {small(), small(), 0};
        const CALuint size[] = {small(), small(), 1};
        return callExtension(0x8017, "calMemCopyPartial", fresh(Event), handle(Context),
                             handle(Mem), from, handle(Mem), to, size, 0U);
      }
      case 7: return calCtxIsEventDone(handle(Context), handle(Event));
      case 8: {
        const CALevent events[] = {handle(Event), handle(Event)};
        return callExtension(0x8009, "calCtxWaitForEvents", handle(Context), events, byte() % 3U,
                             small());
      }
      case 9: return callExtension(0x8016, "calCtxFlushCache", handle(Context), small());
      default: return calCtxFlush(handle(Context));
    }
  }

  std::string_view choices_;
  std::map<Kind, std::vector<CALuint>> given_;
  std::set<CALuint> released_;
  std::vector<CALimage> images_;
  std::vector<uint8_t> userMemory_ = std::vector<uint8_t>(4096);

  // Of the call in progress.
  bool usedStale_ = false;
  std::pair<Kind, CALuint> made_;
  CALuint releasing_ = 0;
};

}  // namespace

void tryInput(std::string_view input) { Caller(input).run(); }

}  // namespace ilium::fuzz
