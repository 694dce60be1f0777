// Extensions 0x1004 and 0x8011.
#include "cal/rt/handles.h"
#include "cal/rt/procedures.h"

namespace ilium::cal {
namespace {

using State = CounterEntry::State;

void checkAtomicCounter(CALuint index) {
  if (index >= 1 && index <= CAL_MAX_ATOMIC_COUNTER) return;
  refuse(CAL_RESULT_INVALID_PARAMETER, "there is no atomic counter {}; they go from 1 to {}", index,
         CAL_MAX_ATOMIC_COUNTER);
}

}  // namespace

CALresult calCtxCreateCounter(CALcounter* counter, CALcontext context, CALuint type) {
  return call(__func__, {counter, context, type}, [&] {
    CALcounter& result = output(counter, "counter");
    find<ContextEntry>(context);
    if (type > CAL_COUNTER_INPUT_CACHE_HIT_RATE) {
      refuse(CAL_RESULT_INVALID_PARAMETER, "{} is not a CALcountertype", type);
    }
    auto entry = std::make_shared<CounterEntry>();
    entry->type = type;
    result = add(std::move(entry), context);
  });
}

CALresult calCtxDestroyCounter(CALcontext context, CALcounter counter) {
  return call(__func__, {context, counter}, [&] {
    const auto entry = find<CounterEntry>(counter, context);
    if (entry->state == State::Running)
      find<ContextEntry>(context)->context.stopMeter(entry->meter);
    remove<CounterEntry>(counter, context);
  });
}

CALresult calCtxBeginCounter(CALcontext context, CALcounter counter) {
  return call(__func__, {context, counter}, [&] {
    const auto entry = find<CounterEntry>(counter, context);
    if (entry->state.exchange(State::Running) == State::Running) {
      refuse(CAL_RESULT_ALREADY, "counter {} has already begun", counter);
    }
    if (entry->type == CAL_COUNTER_IDLE)
      find<ContextEntry>(context)->context.startMeter(entry->meter);
  });
}

CALresult calCtxEndCounter(CALcontext context, CALcounter counter) {
  return call(__func__, {context, counter}, [&] {
    const auto entry = find<CounterEntry>(counter, context);
    if (entry->state != State::Running) {
      fail(ErrorKind::InvalidArgument, "counter {} has not begun", counter);
    }
    if (entry->type == CAL_COUNTER_IDLE) {
      entry->end = find<ContextEntry>(context)->context.stopMeter(entry->meter);
    }
    entry->state = State::Ended;
  });
}

CALresult calCtxGetCounter(CALfloat* value, CALcontext context, CALcounter counter) {
  return call(__func__, {value, context, counter}, [&] {
    CALfloat& result = output(value, "value");
    const auto entry = find<CounterEntry>(counter, context);
    if (entry->state != State::Ended) {
      fail(ErrorKind::InvalidArgument, "counter {} has not been ended", counter);
    }
    if (entry->type != CAL_COUNTER_IDLE) return;
    find<ContextEntry>(context)->context.wait(entry->end);
    result = static_cast<CALfloat>(1 - entry->meter->busyShare());
  });
}

CALresult calReadAtomicCounter(CALdevice device, CALuint index, CALuint* value) {
  return call(__func__, {device, index, value}, [&] {
    CALuint& result = output(value, "value");
    const auto entry = find<DeviceEntry>(device);
    checkAtomicCounter(index);
    result = entry->device->readAppendCounter(index);
  });
}

CALresult calWriteAtomicCounter(CALdevice device, CALuint index, CALuint value) {
  return call(__func__, {device, index, value}, [&] {
    const auto entry = find<DeviceEntry>(device);
    checkAtomicCounter(index);
    entry->device->writeAppendCounter(index, value);
  });
}

}  // namespace ilium::cal
