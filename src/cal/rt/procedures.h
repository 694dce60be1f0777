// The functions that only calExtGetProc gives out. They have C++ linkage, so they are not exported.
#pragma once

#include <CAL/cal_ext_counter.h>

namespace ilium::cal {

CALresult calCtxCreateCounter(CALcounter* counter, CALcontext context, CALuint type);
CALresult calCtxDestroyCounter(CALcontext context, CALcounter counter);
CALresult calCtxBeginCounter(CALcontext context, CALcounter counter);
CALresult calCtxEndCounter(CALcontext context, CALcounter counter);
CALresult calCtxGetCounter(CALfloat* value, CALcontext context, CALcounter counter);
CALresult calReadAtomicCounter(CALdevice device, CALuint index, CALuint* value);
CALresult calWriteAtomicCounter(CALdevice device, CALuint index, CALuint value);

CALresult calResCreate1D(CALresource* resource, CALdevice device, CALvoid* memory, CALuint width,
                         CALuint format, CALuint size, CALuint flags);
CALresult calResCreate2D(CALresource* resource, CALdevice device, CALvoid* memory, CALuint width,
                         CALuint height, CALuint format, CALuint size, CALuint flags);
CALresult calResAllocView(CALresource* view, CALresource resource, CALdevice device,
                          CALdomain3D size, CALdomain offset, CALuint format, CALuint channelOrder,
                          CALuint dimension, CALuint flags);

CALresult calCtxSetSamplerParams(CALcontext context, CALname name, CALuint parameter,
                                 CALvoid* value);
CALresult calCtxGetSamplerParams(CALcontext context, CALname name, CALuint parameter,
                                 CALvoid* value);

CALresult calCtxRunProgramParams(CALevent* event, CALcontext context, CALfunc func,
                                 const CALdomain* domain, const CALdomainparam* params);
CALresult calMemCopyRaw(CALevent* event, CALcontext context, CALmem source, CALuint sourceOffset,
                        CALmem destination, CALuint destinationOffset, CALuint size, CALuint flags);
CALresult calMemCopyPartial(CALevent* event, CALcontext context, CALmem source,
                            const CALuint* sourceOffset, CALmem destination,
                            const CALuint* destinationOffset, const CALuint* size, CALuint flags);
CALresult calCtxWaitForEvents(CALcontext context, const CALevent* events, CALuint count,
                              CALuint flags);
CALresult calCtxFlushCache(CALcontext context, CALuint flags);

}  // namespace ilium::cal
