// Starting and stopping, devices and contexts.
#include "cal/rt/card.h"
#include "cal/rt/handles.h"
#include "support/configuration.h"

using namespace ilium;
using namespace ilium::cal;

namespace {

const std::shared_ptr<runtime::Device>& deviceAt(const Machine& machine, CALuint ordinal) {
  if (ordinal >= machine.devices.size()) {
    fail(ErrorKind::InvalidArgument, "there is no device {}; the last is {}", ordinal,
         machine.devices.size() - 1);
  }
  return machine.devices[ordinal];
}

}  // namespace

CALresult calInit() {
  return call(__func__, {}, [] {
    Configuration::fromEnvironment()
        .math();  // A bad setting is better refused now than at the first compile.
    if (isSessionOpen() || !openSession({runtime::Device::openSelected(), targetSetting()})) {
      refuse(CAL_RESULT_ALREADY, "CAL is already initialised");
    }
  });
}

CALresult calShutdown() {
  return call(__func__, {}, [] {
    closeSession();
    dropDeviceCode();
  });
}

CALresult calGetVersion(CALuint* major, CALuint* minor, CALuint* imp) {
  return call(__func__, {major, minor, imp},
              [&] { return reportVersion(kVersion, major, minor, imp); });
}

const CALchar* calGetErrorString() { return lastError(Library::Runtime); }

CALresult calDeviceGetCount(CALuint* count) {
  return call(__func__, {count}, [&] {
    CALuint& result = output(count, "count");
    result = static_cast<CALuint>(machine()->devices.size());
  });
}

CALresult calDeviceGetInfo(CALdeviceinfo* info, CALuint ordinal) {
  return call(__func__, {info, ordinal}, [&] {
    const auto all = machine();
    deviceAt(*all, ordinal);
    *required(info, "info") = deviceInfo(all->target);
  });
}

CALresult calDeviceGetAttribs(CALdeviceattribs* attribs, CALuint ordinal) {
  return call(__func__, {attribs, ordinal}, [&] {
    if (attribs != nullptr) noteAttributesSize(attribs->struct_size);
    const auto all = machine();
    const runtime::Device& device = *deviceAt(*all, ordinal);
    fillAttributes(required(attribs, "attribs"), device, all->target);
  });
}

CALresult calDeviceGetStatus(CALdevicestatus* status, CALdevice device) {
  return call(__func__, {status, device}, [&] {
    const auto entry = find<DeviceEntry>(device);
    fillStatus(required(status, "status"), *entry->device);
  });
}

CALresult calDeviceOpen(CALdevice* device, CALuint ordinal) {
  return call(__func__, {device, ordinal}, [&] {
    CALdevice& result = output(device, "device");
    auto entry = std::make_shared<DeviceEntry>();
    entry->device = deviceAt(*machine(), ordinal);
    result = add(std::move(entry));
  });
}

CALresult calDeviceClose(CALdevice device) {
  return call(__func__, {device}, [&] { remove<DeviceEntry>(device); });
}

CALresult calCtxCreate(CALcontext* context, CALdevice device) {
  return call(__func__, {context, device}, [&] {
    CALcontext& result = output(context, "context");
    result = add(std::make_shared<ContextEntry>(find<DeviceEntry>(device)->device), device);
  });
}

CALresult calCtxDestroy(CALcontext context) {
  return call(__func__, {context}, [&] { remove<ContextEntry>(context); });
}
