// Calls and result codes that are the same on every device.
#include <thread>

#include "host.h"

namespace client {
namespace {

using testing::HasSubstr;
using Api = OnCpu;

constexpr char kSavedImage[] =
#include "image-v1.bin.inc"
    ;
const std::string kSaved(kSavedImage, sizeof kSavedImage - 1);

std::string save(CALimage image) {
  CALuint size = 0;
  OK(calclImageGetSize(&size, image));
  std::string bytes(size, '\0');
  EXPECT_EQ(calclImageWrite(bytes.data(), size - 1, image), CAL_RESULT_ERROR);
  OK(calclImageWrite(bytes.data(), size, image));
  return bytes;
}

CALresult readImage(CALimage* image, const std::string& bytes) {
  return calImageRead(image, bytes.data(), static_cast<CALuint>(bytes.size()));
}

TEST_F(Api, InitAndShutdownPairUp) {
  EXPECT_EQ(calInit(), CAL_RESULT_ALREADY);
  const Buffer old = allocate(4);
  OK(calShutdown());
  CALuint count = 7;
  EXPECT_REFUSED(calDeviceGetCount(&count), CAL_RESULT_NOT_INITIALIZED, "calInit");
  EXPECT_EQ(count, 0);
  EXPECT_EQ(calShutdown(), CAL_RESULT_NOT_INITIALIZED);
  EXPECT_REFUSED(calResFree(old.resource), CAL_RESULT_NOT_INITIALIZED, "since calShutdown");
  for (const auto getVersion : {calGetVersion, calclGetVersion}) {
    Words version(3);
    OK(getVersion(version.data(), &version[1], &version[2]));
    EXPECT_EQ(version, (Words{1, 4, 1734}));
  }
  OK(start("cpu"));
  allocate(4);
  EXPECT_EQ(calResFree(old.resource), CAL_RESULT_BAD_HANDLE);
}

TEST_F(Api, SettingsChooseDevicesAndCard) {
  EXPECT_REFUSED(start("cpu,radeon"), CAL_RESULT_ERROR, "no device called 'radeon'");
  EXPECT_REFUSED(start("cuda:99"), CAL_RESULT_ERROR, "'cuda:99' is not available");
  setenv("ILIUM_TARGET", "voodoo", 1);
  EXPECT_REFUSED(start("cpu"), CAL_RESULT_ERROR, "rv770");
  setenv("ILIUM_TARGET", "RV770", 1);
  EXPECT_EQ(start("cpu, reference,cpu"), CAL_RESULT_OK);
  unsetenv("ILIUM_TARGET");
  CALuint count = 0;
  CALdeviceinfo info{};
  OK(calDeviceGetCount(&count));
  OK(calDeviceGetInfo(&info, 2));
  EXPECT_EQ(count, 3);
  EXPECT_EQ(info.target, CAL_TARGET_770);
  EXPECT_EQ(info.maxResource2DHeight, 16384);
  EXPECT_REFUSED(calDeviceGetInfo(&info, 3), CAL_RESULT_ERROR, "no device 3");
  EXPECT_EQ(calDeviceOpen(&device, 3), CAL_RESULT_ERROR);
  EXPECT_EQ(device, 0);
}

TEST_F(Api, BadSizesAreRefused) {
  CALresource resource = 9;
  const auto local = [&](CALuint width, CALuint height) {
    return calResAllocLocal2D(&resource, device, width, height, CAL_FORMAT_FLOAT_4, 0);
  };
  EXPECT_REFUSED(local(16385, 2), CAL_RESULT_ERROR, "16384");
  EXPECT_EQ(resource, 0);
  EXPECT_REFUSED(local(-1, -1), CAL_RESULT_ERROR, "too large");
  EXPECT_REFUSED(local(0, 1), CAL_RESULT_ERROR, "no elements");
  EXPECT_REFUSED(calResAllocLocal1D(&resource, device, 16385, CAL_FORMAT_FLOAT_1, 0),
                 CAL_RESULT_ERROR, "GLOBAL_BUFFER");
  EXPECT_EQ(calResAllocLocal1D(&resource, device, -1, CAL_FORMAT_FLOAT_1, 1), CAL_RESULT_ERROR);
  OK(calResAllocLocal1D(&resource, device, 150'000'000, CAL_FORMAT_FLOAT_1, 1));
  OK(calResAllocRemote1D(&resource, &device, 1, 20'000, CAL_FORMAT_FLOAT_1, 3));
  EXPECT_REFUSED(calResAllocLocal1D(&resource, device, 1, static_cast<CALformat>(47), 0),
                 CAL_RESULT_INVALID_PARAMETER, "CALformat");
  EXPECT_REFUSED(calResAllocLocal1D(nullptr, device, 1, CAL_FORMAT_FLOAT_1, 0),
                 CAL_RESULT_INVALID_PARAMETER, "null");
}

TEST_F(Api, ExhaustedMemoryIsAnErrorThatPasses) {
  std::vector<CALresource> held;
  CALresource resource = 0;
  while (calResAllocLocal2D(&resource, device, 8192, 8192, CAL_FORMAT_FLOAT_4, 0) ==
         CAL_RESULT_OK) {
    held.push_back(resource);
  }
  EXPECT_THAT(calGetErrorString(), HasSubstr("out of host memory"));
  for (const CALresource each : held) OK(calResFree(each));
  EXPECT_EQ(allocate(1024, 1024).read<float>(1), Floats{0});
}

TEST_F(Api, StaleAndForeignHandlesAreRefused) {
  const Buffer buffer = allocate(4);
  const Kernel kernel = load(kFill);
  const CALname name = kernel.name("o0");
  Client other{device};
  OK(calCtxCreate(&other.context, device));
  EXPECT_REFUSED(calCtxSetMem(context, name, other.use(buffer.resource).mem), CAL_RESULT_BAD_HANDLE,
                 "belongs to context");
  EXPECT_REFUSED(calCtxSetMem(context, name, buffer.resource), CAL_RESULT_BAD_HANDLE,
                 "is a resource, not a mem");
  EXPECT_REFUSED(calCtxIsEventDone(context, 5), CAL_RESULT_BAD_HANDLE, "event 5");
  OK(calCtxIsEventDone(context, CAL_EVENT_INVALID));
  OK(calModuleUnload(context, kernel.module));
  EXPECT_REFUSED(calCtxSetMem(context, name, buffer.mem), CAL_RESULT_BAD_HANDLE, "any more");
  OK(calCtxDestroy(context));
  EXPECT_EQ(calCtxReleaseMem(context, buffer.mem), CAL_RESULT_BAD_HANDLE);
  EXPECT_EQ(calCtxFlush(context), CAL_RESULT_BAD_HANDLE);
  OK(calDeviceClose(device));
  EXPECT_EQ(calResFree(buffer.resource), CAL_RESULT_BAD_HANDLE);
  EXPECT_EQ(calCtxDestroy(other.context), CAL_RESULT_BAD_HANDLE);
  EXPECT_EQ(calDeviceClose(device), CAL_RESULT_BAD_HANDLE);
}

TEST_F(Api, MappingTwiceIsAnError) {
  const Buffer buffer = allocate(37, 3);
  void* pointer = nullptr;
  CALuint pitch = 0;
  OK(calResMap(&pointer, &pitch, buffer.resource, 0));
  EXPECT_EQ(pitch, 64);
  EXPECT_REFUSED(calResMap(&pointer, &pitch, buffer.resource, 0), CAL_RESULT_ERROR, "already");
  EXPECT_EQ(pointer, nullptr);
  OK(calResUnmap(buffer.resource));
  EXPECT_REFUSED(calResUnmap(buffer.resource), CAL_RESULT_ERROR, "not mapped");
}

TEST_F(Api, NamesAndLaunchesAreChecked) {
  const Kernel kernel = load(kMultiply);
  const Buffer buffer = allocate(4);
  CALuint handle = 0;
  EXPECT_EQ(kernel.name("i0"), kernel.name("i0"));
  EXPECT_REFUSED(calModuleGetName(&handle, context, kernel.module, "i2"), CAL_RESULT_ERROR,
                 "it has i0, i1, o0");
  EXPECT_REFUSED(calModuleGetEntry(&handle, context, kernel.module, "go"), CAL_RESULT_ERROR,
                 "main");
  EXPECT_EQ(calCtxSetMem(context, kernel.name("s1"), buffer.mem), CAL_RESULT_BAD_NAME_TYPE);
  kernel.bind("i0", buffer).bind("i1", buffer).bind("o0", buffer).run(4);
  CALdomain domain{0, 0, CALuint(-1), 1};
  EXPECT_REFUSED(calCtxRunProgram(&handle, context, kernel.func, &domain), CAL_RESULT_ERROR,
                 "65535");
  domain.width = 4;
  kernel.bind("i1", {});
  EXPECT_REFUSED(calCtxRunProgram(&handle, context, kernel.func, &domain), CAL_RESULT_ERROR,
                 "nothing is bound to 'i1'");
  CALprogramGrid grid{kernel.func, {32, 1, 1}, {1, 1, 1}, 0};
  EXPECT_REFUSED(calCtxRunProgramGrid(&handle, context, &grid), CAL_RESULT_ERROR, "pixel kernel");
  grid.func = load(kIncrement).bind("g[]", buffer).func;
  EXPECT_REFUSED(calCtxRunProgramGrid(&handle, context, &grid), CAL_RESULT_ERROR, "declares 64");
  EXPECT_EQ(handle, 0);
}

TEST_F(Api, CopiesNeedTheSameFormatAndRoom) {
  CALevent event = 0;
  const CALmem source = allocate(4, 4).mem;
  EXPECT_REFUSED(calMemCopy(&event, context, source, allocate(4, 4, CAL_FORMAT_UINT_4).mem, 0),
                 CAL_RESULT_ERROR, "unorm_int32_4");
  EXPECT_REFUSED(calMemCopy(&event, context, source, allocate(16, 3).mem, 0), CAL_RESULT_ERROR,
                 "16 x 3");
  EXPECT_REFUSED(
      extension(0x800B, "calMemCopyRaw", &event, context, source, 4090U, source, 0U, 7U, 0U),
      CAL_RESULT_ERROR, "do not fit");
}

TEST_F(Api, AFaultyKernelIsLocatedAndAnotherCanBeTried) {
  CALobject object = nullptr;
  EXPECT_EQ(
      calclCompile(&object, CAL_LANGUAGE_IL, "il_ps_2_0\n  mull r0, r1, r2\nend", CAL_TARGET_770),
      CAL_RESULT_ERROR);
  EXPECT_THAT(calclGetErrorString(), HasSubstr(":2:3: error: unknown instruction 'mull'"));
  EXPECT_THAT(calGetErrorString(), Not(HasSubstr("mull")));
  std::thread([] { EXPECT_STREQ(calclGetErrorString(), ""); }).join();
  EXPECT_EQ(calclAssembleObject(&object, CAL_PROGRAM_TYPE_CS, "", CAL_TARGET_770),
            CAL_RESULT_NOT_SUPPORTED);
  EXPECT_THAT(calclGetErrorString(), HasSubstr("machine code"));
  CALimage image = compile(kFill);
  OK(calclFreeImage(image));
  EXPECT_EQ(calclFreeImage(image), CAL_RESULT_BAD_HANDLE);
  EXPECT_EQ(calclLink(&image, &object, 1), CAL_RESULT_BAD_HANDLE);
}

TEST_F(Api, AModuleTakesTheObjectForItsTarget) {
  CALobject objects[2] = {};
  CALimage image = nullptr;
  OK(calclCompile(&objects[0], CAL_LANGUAGE_IL, kMultiply.c_str(), CAL_TARGET_770));
  OK(calclCompile(&objects[1], CAL_LANGUAGE_IL, kFill.c_str(), CAL_TARGET_CYPRESS));
  OK(calclLink(&image, objects, 2));
  OK(readImage(&image, save(image)));
  EXPECT_NE(load(image).name("cb0"), 0);
}

TEST_F(Api, DamagedAndForeignImagesAreRefused) {
  CALimage image = nullptr;
  for (size_t place = 0; place < kSaved.size(); ++place) {
    std::string damaged = kSaved;
    damaged[place] ^= 1;
    EXPECT_NE(readImage(&image, damaged), CAL_RESULT_OK) << place;
    EXPECT_NE(readImage(&image, kSaved.substr(0, place)), CAL_RESULT_OK) << place;
  }
  EXPECT_REFUSED(readImage(&image, "\177ELF and so on"), CAL_RESULT_NOT_SUPPORTED, "machine code");
}

TEST_F(Api, ExtensionsAreListed) {
  for (const CALuint id :
       {0x1004, 0x1005, 0x1006, 0x1007, 0x1008, 0x8008, 0x8009, 0x800B, 0x8011, 0x8016, 0x8017}) {
    CALextid known{};
    std::memcpy(&known, &id, sizeof id);
    CALuint major = 0;
    CALuint minor = 0;
    OK(calExtSupported(known));
    OK(calExtGetVersion(&major, &minor, known));
    EXPECT_EQ(major, 1);
  }
  CALextproc address = nullptr;
  EXPECT_REFUSED(calExtSupported(CAL_EXT_D3D10), CAL_RESULT_NOT_SUPPORTED, "Direct3D");
  EXPECT_REFUSED(calExtGetProc(&address, CAL_EXT_COUNTERS, "calResCreate2D"),
                 CAL_RESULT_NOT_SUPPORTED, "calResCreate2D");
  OK(calExtGetProc(&address, CAL_EXT_COMPUTE_SHADER, "calCtxRunProgramGrid"));
  EXPECT_NE(address, nullptr);
  OK(extension(0x8016, "calCtxFlushCache", context, 0U));
}

ON_EVERY_DEVICE(Images);

TEST_P(Images, VersionOneStillLoadsAndIsWhatIsWritten) {
  CALimage image = nullptr;
  OK(readImage(&image, kSaved));
  EXPECT_EQ(save(image), kSaved);
  const Buffer output = allocate(1);
  load(image).bind("o0", output).run(1);
  EXPECT_EQ(output.read<float>(4), (Floats{1, 2, 3, 4}));
}

TEST_P(Images, DisassemblyShowsTheIlAndTheCode) {
  static std::string text;
  text.clear();
  calclDisassembleImage(compile(kMultiply), [](const char* line) { text += line; });
  EXPECT_THAT(text, HasSubstr("mul o0, r1, r2\n"));
  EXPECT_THAT(text, HasSubstr(is("reference") ? "No code is generated" : "; Code for"));
}

}  // namespace
}  // namespace client
