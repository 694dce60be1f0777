// Which devices are found, among drivers that exist only here.
#include <gmock/gmock.h>

#include <csignal>
#include <deque>

#include "devices/opencl/discovery.h"
#include "opencl/disguise.h"

namespace ilium::opencl_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr cl_uint kAmd = 0x1002, kIntel = 0x8086, kPciBusInfo = 0x410F;

struct Driver {
  Answers answers;
  std::deque<Answers> devices;
  cl_int status = CL_SUCCESS;
};

template <typename Handle, typename Objects>
cl_int list(Objects& objects, cl_int none, Handle* handles, cl_uint* count) {
  if (count != nullptr) *count = objects.size();
  for (size_t n = 0; handles != nullptr && n < objects.size(); ++n) {
    handles[n] = reinterpret_cast<Handle>(&objects[n]);
  }
  return objects.empty() ? none : CL_SUCCESS;
}

class OpenClDiscovery : public testing::Test {
 protected:
  OpenClDiscovery() {
    drivers.clear();
    api.clGetPlatformIDs = [](cl_uint, cl_platform_id* ids, cl_uint* count) {
      return list(drivers, -1001, ids, count);
    };
    api.clGetPlatformInfo = [](cl_platform_id id, cl_uint query, size_t room, void* value,
                               size_t* size) {
      return reinterpret_cast<Driver*>(id)->answers.answer(query, room, value, size);
    };
    api.clGetDeviceIDs = [](cl_platform_id id, cl_device_type, cl_uint, cl_device_id* ids,
                            cl_uint* count) {
      Driver& driver = *reinterpret_cast<Driver*>(id);
      return driver.status != CL_SUCCESS ? driver.status
                                         : list(driver.devices, CL_DEVICE_NOT_FOUND, ids, count);
    };
    api.clGetDeviceInfo = [](cl_device_id id, cl_uint query, size_t room, void* value,
                             size_t* size) {
      return reinterpret_cast<Answers*>(id)->answer(query, room, value, size);
    };
    api.clCreateContext = [](auto, auto, auto, auto, auto, cl_int* status) -> cl_context {
      *status = CL_DEVICE_NOT_AVAILABLE;
      return nullptr;
    };
  }

  static Driver& addDriver(const std::string& name) {
    drivers.emplace_back().answers.setText(CL_PLATFORM_NAME, name);
    return drivers.back();
  }

  static Answers& addDevice(const std::string& name, cl_device_type type, cl_uint vendor) {
    Answers& device = drivers.back().devices.emplace_back();
    for (const cl_uint query : {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE,
                                CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_HOST_UNIFIED_MEMORY,
                                CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT}) {
      device.set(query, 1U);
    }
    for (const cl_uint query : {CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_LOCAL_MEM_SIZE,
                                CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
                                CL_DEVICE_MAX_PARAMETER_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE}) {
      device.set(query, uint64_t{1024});
    }
    return device.setText(CL_DEVICE_NAME, name)
        .setText(CL_DEVICE_VERSION, "OpenCL 2.0 ")
        .setText(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 ")
        .setText(CL_DEVICE_PROFILE, "FULL_PROFILE")
        .setText(CL_DEVICE_EXTENSIONS, "")
        .set(CL_DEVICE_TYPE, type)
        .set(CL_DEVICE_VENDOR_ID, vendor)
        .set(CL_DEVICE_MAX_CLOCK_FREQUENCY, 0U)
        .set(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{})
        .set(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3U)
        .set(CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array<size_t, 3>{256, 256, 256});
  }

  static void addCardOnBus(const std::string& name, cl_uint bus) {
    addDevice(name, CL_DEVICE_TYPE_GPU, kAmd)
        .setText(CL_DEVICE_EXTENSIONS, "cl_khr_fp64 cl_khr_pci_bus_info")
        .set(kPciBusInfo, std::array<cl_uint, 4>{0, bus, 0, 0});
  }

  std::vector<std::string> found() const {
    std::vector<std::string> names;
    for (const auto& candidate : devices::opencl::discover(api).candidates)
      names.push_back(candidate.info.description);
    return names;
  }
  std::vector<std::string> skipped() const { return devices::opencl::discover(api).skipped; }

  static inline std::deque<Driver> drivers;
  devices::opencl::Api api;
};

TEST_F(OpenClDiscovery, SaysSoWhenThereIsNoDriver) {
  EXPECT_THAT([&] { found(); }, ThrowsMessage<Error>(HasSubstr("no driver")));
}

TEST_F(OpenClDiscovery, PutsGpusFirst) {
  addDriver("A");
  addDevice("Processor", CL_DEVICE_TYPE_CPU, kIntel);
  addDriver("B");
  addDevice("Card", CL_DEVICE_TYPE_GPU, kIntel);
  EXPECT_THAT(found(), ElementsAre("Card, through B", "Processor, through A"));
  const devices::OpenClDevices devices(api);
  EXPECT_TRUE(devices.isGpu(0));
  EXPECT_FALSE(devices.isGpu(1));
  EXPECT_GT(devices::opencl::discover(api).candidates[0].info.clockMHz, 0U);
}

TEST_F(OpenClDiscovery, ReportsAClockThatImpliesAProcessorsSpeed) {
  addDriver("A");
  addDevice("Processor", CL_DEVICE_TYPE_CPU, kIntel)
      .set(CL_DEVICE_MAX_CLOCK_FREQUENCY, 3000U)
      .set(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 16U);
  // At 320 operations a cycle, that is two units of sixteen lanes at 6 GHz.
  EXPECT_LE(devices::opencl::discover(api).candidates.at(0).info.clockMHz, 600U);
}

TEST_F(OpenClDiscovery, TellsCardsApartByTheirBusAddress) {
  addDriver("A");
  addCardOnBus("First", 3);
  addDriver("B");
  addCardOnBus("First again", 3);
  addCardOnBus("Second", 4);
  EXPECT_THAT(found(), ElementsAre("First, through A", "Second, through B"));
  EXPECT_THAT(skipped(),
              ElementsAre("First again, through B: an earlier driver offers the same card"));
}

TEST_F(OpenClDiscovery, WithoutAddressesTakesAVendorsCardsFromOneDriver) {
  addDriver("A");
  addDevice("Twin", CL_DEVICE_TYPE_GPU, kAmd);
  addDevice("Twin", CL_DEVICE_TYPE_GPU, kAmd);
  addDriver("B");
  addDevice("Twin", CL_DEVICE_TYPE_GPU, kAmd);
  addDevice("Other", CL_DEVICE_TYPE_GPU, kIntel);
  EXPECT_THAT(found(), ElementsAre("Twin, through A", "Twin, through A", "Other, through B"));
}

TEST_F(OpenClDiscovery, SkipsWhatIsBrokenAndSaysWhy) {
  addDriver("Failing").status = CL_OUT_OF_HOST_MEMORY;
  addDriver("Empty");
  addDriver("Old");
  addDevice("Card", CL_DEVICE_TYPE_GPU, kAmd).setText(CL_DEVICE_VERSION, "OpenCL 1.1 Mesa 22.3");
  addDevice("Bare", CL_DEVICE_TYPE_GPU, kAmd).set(CL_DEVICE_COMPILER_AVAILABLE, 0U);
  addDevice("Phone", CL_DEVICE_TYPE_GPU, kAmd).setText(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE");
  drivers.back().devices.emplace_back();
  EXPECT_THAT([&] { devices::OpenClDevices(api).count(); },
              ThrowsMessage<Error>(HasSubstr("Empty: it finds no device; Card, through Old")));

  addDriver("New");
  addDevice("Card", CL_DEVICE_TYPE_GPU, kAmd);
  EXPECT_THAT(found(), ElementsAre("Card, through New"));
  EXPECT_THAT(skipped(),
              ElementsAre("Failing: cannot list its devices: CL_OUT_OF_HOST_MEMORY",
                          "Empty: it finds no device",
                          "Card, through Old: it has OpenCL 1.1 Mesa 22.3, and 1.2 is needed",
                          HasSubstr("no compiler"), HasSubstr("embedded profile"),
                          "a device of Old: cannot query the OpenCL driver: CL_INVALID_VALUE"));
}

TEST_F(OpenClDiscovery, LeavesTheHostItsSignalsWhereThereIsNoGpu) {
  addDriver("A");
  addDevice("Processor", CL_DEVICE_TYPE_CPU, kIntel);
  api.clGetPlatformIDs = [](cl_uint, cl_platform_id* ids, cl_uint* count) {
    std::signal(SIGUSR1, [](int) {});
    return list(drivers, -1001, ids, count);
  };
  const auto original = std::signal(SIGUSR1, SIG_IGN);
  const devices::OpenClDevices devices(api);
  EXPECT_EQ(std::signal(SIGUSR1, original), SIG_IGN);
}

TEST_F(OpenClDiscovery, AThreadEndsWithoutTheSignalStackThatADriverGaveIt) {
  static std::array<std::byte, 1 << 17> driversStack;
  static std::optional<void*> stackAtEnd;
  struct Observer {
    ~Observer() {
      stack_t stack = {};
      sigaltstack(nullptr, &stack);
      stackAtEnd = stack.ss_sp;
    }
  };
  addDriver("A");
  api.clGetPlatformIDs = [](cl_uint, cl_platform_id* ids, cl_uint* count) {
    const thread_local Observer observer;
    const stack_t stack = {.ss_sp = driversStack.data(), .ss_size = driversStack.size()};
    EXPECT_EQ(sigaltstack(&stack, nullptr), 0);
    return list(drivers, -1001, ids, count);
  };
  const devices::OpenClDevices devices(api);
  EXPECT_THAT(stackAtEnd, testing::Optional(testing::Ne(driversStack.data())));
}

TEST_F(OpenClDiscovery, NamesTheDeviceThatDoesNotOpen) {
  addDriver("A");
  addDevice("Card", CL_DEVICE_TYPE_GPU, kAmd);
  EXPECT_THAT([&] { devices::OpenClDevices(api).open(0); },
              ThrowsMessage<Error>(
                  "Card, through A: cannot create an OpenCL context: CL_DEVICE_NOT_AVAILABLE"));
}

}  // namespace
}  // namespace ilium::opencl_test
