/* The CAL runtime, as Ilium provides it in libaticalrt.
 *
 * Any function may be called from any thread. One that fails zeroes its outputs and leaves the
 * cause for calGetErrorString. */
#ifndef __CAL_H__
#define __CAL_H__

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
#define CALAPI
#else
#define CALAPI extern
#endif

#ifdef _WIN32
#define CALAPIENTRY __stdcall
#else
#define CALAPIENTRY
#endif
#define CALAPIENTRYP CALAPIENTRY*

#define CAL_EVENT_INVALID 0
#define CAL_MAX_ATOMIC_COUNTER 11

typedef void CALvoid;
typedef char CALchar;
typedef signed char CALbyte;
typedef unsigned char CALubyte;
typedef short CALshort;
typedef unsigned short CALushort;
typedef int CALint;
typedef unsigned int CALuint;
typedef long CALlong;
typedef unsigned long CALulong;
typedef float CALfloat;
typedef double CALdouble;

/* C89 and C++98 have no 64-bit type of their own. */
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
#endif
typedef long long CALint64;
typedef unsigned long long CALuint64;
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

/* Handles. None is ever 0. */
typedef CALuint CALdevice;
typedef CALuint CALcontext;
typedef CALuint CALresource;
typedef CALuint CALmem;
typedef CALuint CALmodule;
typedef CALuint CALfunc;
typedef CALuint CALname;
typedef CALuint CALevent;
typedef struct CALobjectRec* CALobject;
typedef struct CALimageRec* CALimage;

typedef enum CALbooleanEnum { CAL_FALSE = 0, CAL_TRUE = 1 } CALboolean;

typedef enum CALresultEnum {
  CAL_RESULT_OK = 0,
  CAL_RESULT_ERROR = 1,
  CAL_RESULT_INVALID_PARAMETER = 2,
  CAL_RESULT_NOT_SUPPORTED = 3,
  CAL_RESULT_ALREADY = 4,
  CAL_RESULT_NOT_INITIALIZED = 5,
  CAL_RESULT_BAD_HANDLE = 6,
  CAL_RESULT_BAD_NAME_TYPE = 7,
  CAL_RESULT_PENDING = 8,
  CAL_RESULT_BUSY = 9,
  CAL_RESULT_WARNING = 10
} CALresult;

/* The last number counts the channels. Those of 32 bits pass unchanged, even if UNORM or SNORM. */
typedef enum CALformatEnum {
  CAL_FORMAT_UNORM_INT8_1 = 0,
  CAL_FORMAT_UNORM_INT8_2 = 1,
  CAL_FORMAT_UNORM_INT8_4 = 2,
  CAL_FORMAT_UNORM_INT16_1 = 3,
  CAL_FORMAT_UNORM_INT16_2 = 4,
  CAL_FORMAT_UNORM_INT16_4 = 5,
  CAL_FORMAT_UNORM_INT32_4 = 6,
  CAL_FORMAT_SNORM_INT8_4 = 7,
  CAL_FORMAT_SNORM_INT16_1 = 8,
  CAL_FORMAT_SNORM_INT16_2 = 9,
  CAL_FORMAT_SNORM_INT16_4 = 10,
  CAL_FORMAT_FLOAT32_1 = 11,
  CAL_FORMAT_FLOAT32_2 = 12,
  CAL_FORMAT_FLOAT32_4 = 13,
  CAL_FORMAT_FLOAT64_1 = 14,
  CAL_FORMAT_FLOAT64_2 = 15,
  CAL_FORMAT_UNORM_INT32_1 = 16,
  CAL_FORMAT_UNORM_INT32_2 = 17,
  CAL_FORMAT_SNORM_INT8_1 = 18,
  CAL_FORMAT_SNORM_INT8_2 = 19,
  CAL_FORMAT_SNORM_INT32_1 = 20,
  CAL_FORMAT_SNORM_INT32_2 = 21,
  CAL_FORMAT_SNORM_INT32_4 = 22,
  CAL_FORMAT_UNSIGNED_INT8_1 = 23,
  CAL_FORMAT_UNSIGNED_INT8_2 = 24,
  CAL_FORMAT_UNSIGNED_INT8_4 = 25,
  CAL_FORMAT_SIGNED_INT8_1 = 26,
  CAL_FORMAT_SIGNED_INT8_2 = 27,
  CAL_FORMAT_SIGNED_INT8_4 = 28,
  CAL_FORMAT_UNSIGNED_INT16_1 = 29,
  CAL_FORMAT_UNSIGNED_INT16_2 = 30,
  CAL_FORMAT_UNSIGNED_INT16_4 = 31,
  CAL_FORMAT_SIGNED_INT16_1 = 32,
  CAL_FORMAT_SIGNED_INT16_2 = 33,
  CAL_FORMAT_SIGNED_INT16_4 = 34,
  CAL_FORMAT_UNSIGNED_INT32_1 = 35,
  CAL_FORMAT_UNSIGNED_INT32_2 = 36,
  CAL_FORMAT_UNSIGNED_INT32_4 = 37,
  CAL_FORMAT_SIGNED_INT32_1 = 38,
  CAL_FORMAT_SIGNED_INT32_2 = 39,
  CAL_FORMAT_SIGNED_INT32_4 = 40,
  CAL_FORMAT_UNORM_SHORT_565 = 41,
  CAL_FORMAT_UNORM_SHORT_555 = 42,
  CAL_FORMAT_UNORM_INT10_3 = 43,
  CAL_FORMAT_FLOAT16_1 = 44,
  CAL_FORMAT_FLOAT16_2 = 45,
  CAL_FORMAT_FLOAT16_4 = 46,
  /* Other names for the above. */
  CAL_FORMAT_UBYTE_1 = 0,
  CAL_FORMAT_UBYTE_2 = 1,
  CAL_FORMAT_UBYTE_4 = 2,
  CAL_FORMAT_USHORT_1 = 3,
  CAL_FORMAT_USHORT_2 = 4,
  CAL_FORMAT_USHORT_4 = 5,
  CAL_FORMAT_UINT_4 = 6,
  CAL_FORMAT_BYTE_4 = 7,
  CAL_FORMAT_SHORT_1 = 8,
  CAL_FORMAT_SHORT_2 = 9,
  CAL_FORMAT_SHORT_4 = 10,
  CAL_FORMAT_FLOAT_1 = 11,
  CAL_FORMAT_FLOAT_2 = 12,
  CAL_FORMAT_FLOAT_4 = 13,
  CAL_FORMAT_DOUBLE_1 = 14,
  CAL_FORMAT_DOUBLE_2 = 15,
  CAL_FORMAT_UINT_1 = 16,
  CAL_FORMAT_UINT_2 = 17,
  CAL_FORMAT_BYTE_1 = 18,
  CAL_FORMAT_BYTE_2 = 19,
  CAL_FORMAT_INT_1 = 20,
  CAL_FORMAT_INT_2 = 21,
  CAL_FORMAT_INT_4 = 22,
  CAL_FORMAT_32BIT_TYPELESS = 35,
  CAL_FORMAT_LAST = 46
} CALformat;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the tag is the SDK's. */
typedef enum _CALdimensionEnum {
  CAL_DIM_BUFFER = 0,
  CAL_DIM_1D = 1,
  CAL_DIM_2D = 2,
  CAL_DIM_3D = 3,
  CAL_DIM_CUBEMAP = 4,
  CAL_DIM_FIRST = 0,
  CAL_DIM_LAST = 4
} CALdimension;

/* The card that a device reports itself as. Kernels run alike on all. */
typedef enum CALtargetEnum {
  CAL_TARGET_600 = 0,
  CAL_TARGET_610 = 1,
  CAL_TARGET_630 = 2,
  CAL_TARGET_670 = 3,
  CAL_TARGET_7XX = 4,
  CAL_TARGET_770 = 5,
  CAL_TARGET_710 = 6,
  CAL_TARGET_730 = 7,
  CAL_TARGET_CYPRESS = 8,
  CAL_TARGET_JUNIPER = 9,
  CAL_TARGET_REDWOOD = 10,
  CAL_TARGET_CEDAR = 11,
  CAL_TARGET_RESERVED0 = 12,
  CAL_TARGET_RESERVED1 = 13,
  CAL_TARGET_WRESTLER = 14,
  CAL_TARGET_CAYMAN = 15,
  CAL_TARGET_RESERVED2 = 16,
  CAL_TARGET_BARTS = 17
} CALtarget;

typedef enum CALresallocflagsEnum {
  CAL_RESALLOC_GLOBAL_BUFFER = 1, /* Lets a 1D resource exceed maxResource1DWidth. */
  CAL_RESALLOC_CACHEABLE = 2      /* Has no effect: all host memory is cached. */
} CALresallocflags;

typedef struct CALdomainRec {
  CALuint x;
  CALuint y;
  CALuint width;
  CALuint height;
} CALdomain;

typedef struct CALdomain3DRec {
  CALuint width;
  CALuint height;
  CALuint depth;
} CALdomain3D;

typedef struct CALdeviceinfoRec {
  CALtarget target;
  CALuint maxResource1DWidth;
  CALuint maxResource2DWidth;
  CALuint maxResource2DHeight;
} CALdeviceinfo;

/* Memory is in MB and clocks are in MHz. */
typedef struct CALdeviceattribsRec {
  CALuint struct_size; /* Set by the caller. No more than this is written. */
  CALtarget target;
  CALuint localRAM;
  CALuint uncachedRemoteRAM;
  CALuint cachedRemoteRAM;
  CALuint engineClock;
  CALuint memoryClock;
  CALuint wavefrontSize;
  CALuint numberOfSIMD;
  CALboolean doublePrecision;
  CALboolean localDataShare;
  CALboolean globalDataShare;
  CALboolean globalGPR;
  CALboolean computeShader;
  CALboolean memExport;
  CALuint pitch_alignment;   /* In elements. Advice only, as is the next. */
  CALuint surface_alignment; /* In bytes. */
  CALuint numberOfUAVs;
  CALboolean bUAVMemExport;
  CALboolean b3dProgramGrid;
  CALuint numberOfShaderEngines;
  CALuint targetRevision;
  CALuint totalVisibleHeap;
  CALuint totalInvisibleHeap;
  CALuint totalDirectHeap;
  CALuint totalCoherentHeap;
  CALuint totalRemoteSharedHeap;
  CALuint totalCachedRemoteSharedHeap;
} CALdeviceattribs;

/* Memory is in MB. */
typedef struct CALdevicestatusRec {
  CALuint struct_size; /* Set by the caller. No more than this is written. */
  CALuint availLocalRAM;
  CALuint availUncachedRemoteRAM;
  CALuint availCachedRemoteRAM;
  CALuint availVisibleHeap;
  CALuint availInvisibleHeap;
  CALuint availDirectHeap;
  CALuint availCoherentHeap;
  CALuint availRemoteSharedHeap;
  CALuint availCachedRemoteSharedHeap;
  CALuint largestBlockVisibleHeap;
  CALuint largestBlockInvisibleHeap;
  CALuint largestBlockRemoteHeap;
  CALuint largestBlockCachedRemoteHeap;
  CALuint largestBlockDirectHeap;
  CALuint largestBlockCoherentHeap;
  CALuint largestBlockRemoteSharedHeap;
  CALuint largestBlockCachedRemoteSharedHeap;
} CALdevicestatus;

typedef struct CALprogramGridRec {
  CALfunc func;
  CALdomain3D gridBlock; /* Threads in a group. */
  CALdomain3D gridSize;  /* Groups. */
  CALuint flags;
} CALprogramGrid;

typedef struct CALprogramGridArrayRec {
  CALprogramGrid* gridArray;
  CALuint num;
  CALuint flags;
} CALprogramGridArray;

typedef struct CALfuncInfoRec {
  CALuint maxScratchRegsNeeded;
  CALuint numSharedGPRUser;
  CALuint numSharedGPRTotal;
  CALboolean eCsSetupMode;
  CALuint numThreadPerGroup;
  CALuint numThreadPerGroupX;
  CALuint numThreadPerGroupY;
  CALuint numThreadPerGroupZ;
  CALuint totalNumThreadGroup;
  CALuint numWavefrontPerSIMD;
  CALboolean isMaxNumWavePerSIMD;
  CALboolean setBufferForNumGroup;
  CALuint wavefrontSize;
  CALuint numGPRsAvailable;
  CALuint numGPRsUsed;
  CALuint LDSSizeAvailable;
  CALuint LDSSizeUsed;
  CALuint stackSizeAvailable;
  CALuint stackSizeUsed;
} CALfuncInfo;

/* Opens the devices that ILIUM_DEVICES names. CAL_RESULT_ALREADY if that has been done. */
CALAPI CALresult CALAPIENTRY calInit(void);

/* Waits for queued work, and ends every handle but objects and images. */
CALAPI CALresult CALAPIENTRY calShutdown(void);

/* Needs no calInit. */
CALAPI CALresult CALAPIENTRY calGetVersion(CALuint* major, CALuint* minor, CALuint* imp);

/* The cause of this thread's last failure. */
CALAPI const CALchar* CALAPIENTRY calGetErrorString(void);

CALAPI CALresult CALAPIENTRY calDeviceGetCount(CALuint* count);
CALAPI CALresult CALAPIENTRY calDeviceGetInfo(CALdeviceinfo* info, CALuint ordinal);
CALAPI CALresult CALAPIENTRY calDeviceGetAttribs(CALdeviceattribs* attribs, CALuint ordinal);
CALAPI CALresult CALAPIENTRY calDeviceGetStatus(CALdevicestatus* status, CALdevice device);
CALAPI CALresult CALAPIENTRY calDeviceOpen(CALdevice* device, CALuint ordinal);

/* Also ends the device's contexts and resources. */
CALAPI CALresult CALAPIENTRY calDeviceClose(CALdevice device);

/* Zeroed memory on the device. A 2D resource, local or remote, has a pitch that is a multiple of
 * 64 elements. */
CALAPI CALresult CALAPIENTRY calResAllocLocal1D(CALresource* resource, CALdevice device,
                                                CALuint width, CALformat format, CALuint flags);
CALAPI CALresult CALAPIENTRY calResAllocLocal2D(CALresource* resource, CALdevice device,
                                                CALuint width, CALuint height, CALformat format,
                                                CALuint flags);

/* Zeroed memory on the host, for each of the devices. */
CALAPI CALresult CALAPIENTRY calResAllocRemote1D(CALresource* resource, CALdevice* devices,
                                                 CALuint deviceCount, CALuint width,
                                                 CALformat format, CALuint flags);
CALAPI CALresult CALAPIENTRY calResAllocRemote2D(CALresource* resource, CALdevice* devices,
                                                 CALuint deviceCount, CALuint width, CALuint height,
                                                 CALformat format, CALuint flags);

/* The memory lasts while queued work, a CALmem or a binding uses it. */
CALAPI CALresult CALAPIENTRY calResFree(CALresource resource);

/* Waits for queued work on the resource. The pitch is in elements. */
CALAPI CALresult CALAPIENTRY calResMap(CALvoid** pointer, CALuint* pitch, CALresource resource,
                                       CALuint flags);
CALAPI CALresult CALAPIENTRY calResUnmap(CALresource resource);

/* A context runs its launches and copies in order, and asynchronously. */
CALAPI CALresult CALAPIENTRY calCtxCreate(CALcontext* context, CALdevice device);

/* Waits for queued work, and ends the context's modules, mems and counters. */
CALAPI CALresult CALAPIENTRY calCtxDestroy(CALcontext context);

/* A CALmem is one context's handle to a resource. Another device's can only be copied. */
CALAPI CALresult CALAPIENTRY calCtxGetMem(CALmem* mem, CALcontext context, CALresource resource);
CALAPI CALresult CALAPIENTRY calCtxReleaseMem(CALcontext context, CALmem mem);

/* Binds a name until further notice. A mem of 0 unbinds it. */
CALAPI CALresult CALAPIENTRY calCtxSetMem(CALcontext context, CALname name, CALmem mem);

/* Queues a pixel kernel, with the bindings of this moment. */
CALAPI CALresult CALAPIENTRY calCtxRunProgram(CALevent* event, CALcontext context, CALfunc func,
                                              const CALdomain* domain);

/* Likewise for one compute kernel, or for several. */
CALAPI CALresult CALAPIENTRY calCtxRunProgramGrid(CALevent* event, CALcontext context,
                                                  CALprogramGrid* grid);
CALAPI CALresult CALAPIENTRY calCtxRunProgramGridArray(CALevent* event, CALcontext context,
                                                       CALprogramGridArray* grids);

/* Queues a copy of all of the source to the top left of the destination. */
CALAPI CALresult CALAPIENTRY calMemCopy(CALevent* event, CALcontext context, CALmem source,
                                        CALmem destination, CALuint flags);

/* CAL_RESULT_PENDING or CAL_RESULT_OK. Work that has failed gives an error once, then OK. */
CALAPI CALresult CALAPIENTRY calCtxIsEventDone(CALcontext context, CALevent event);

/* Never needed: work starts when it is queued. */
CALAPI CALresult CALAPIENTRY calCtxFlush(CALcontext context);

/* Reads what calclImageWrite wrote. */
CALAPI CALresult CALAPIENTRY calImageRead(CALimage* image, const CALvoid* buffer, CALuint size);
CALAPI CALresult CALAPIENTRY calImageFree(CALimage image);

CALAPI CALresult CALAPIENTRY calModuleLoad(CALmodule* module, CALcontext context, CALimage image);
CALAPI CALresult CALAPIENTRY calModuleUnload(CALcontext context, CALmodule module);

/* The only entry is "main". */
CALAPI CALresult CALAPIENTRY calModuleGetEntry(CALfunc* func, CALcontext context, CALmodule module,
                                               const CALchar* entryName);

/* Looks up "i0", "o0", "cb0", "g[]", "uav0", "s0" and the like. */
CALAPI CALresult CALAPIENTRY calModuleGetName(CALname* name, CALcontext context, CALmodule module,
                                              const CALchar* symbol);

/* Writes the 40-byte struct of 2009 once calDeviceGetAttribs has been given that year's size, 68.
 */
CALAPI CALresult CALAPIENTRY calModuleGetFuncInfo(CALfuncInfo* info, CALcontext context,
                                                  CALmodule module, CALfunc func);

#ifdef __cplusplus
}
#endif

#endif
