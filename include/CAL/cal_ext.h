/* CAL's extensions. calExtGetProc gives their functions. */
#ifndef __CAL_EXT_H__
#define __CAL_EXT_H__

#include "cal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CALextidEnum {
  CAL_EXT_D3D9 = 0x1001,
  CAL_EXT_RESERVED = 0x1002,
  CAL_EXT_D3D10 = 0x1003,
  CAL_EXT_COUNTERS = 0x1004,
  CAL_EXT_DOMAIN_PARAMS = 0x1005,
  CAL_EXT_RES_CREATE = 0x1006,
  CAL_EXT_COMPUTE_SHADER = 0x1007,
  CAL_EXT_SAMPLER_PARAM = 0x1008
} CALextid;

typedef void* CALextproc;

/* CAL_RESULT_OK or CAL_RESULT_NOT_SUPPORTED. */
CALAPI CALresult CALAPIENTRY calExtSupported(CALextid extension);
CALAPI CALresult CALAPIENTRY calExtGetVersion(CALuint* major, CALuint* minor, CALextid extension);
CALAPI CALresult CALAPIENTRY calExtGetProc(CALextproc* procedure, CALextid extension,
                                           const CALchar* name);

/* CAL_EXT_DOMAIN_PARAMS */

typedef struct CALvec4fRec {
  CALfloat x;
  CALfloat y;
  CALfloat z;
  CALfloat w;
} CALvec4f;

/* An input at the upper left, lower left and lower right corners of the domain. */
typedef struct CALparamRec {
  CALvec4f ul;
  CALvec4f ll;
  CALvec4f lr;
} CALparam;

/* The inputs v0 to v7. */
typedef struct CALdomainparamRec {
  CALparam param0;
  CALparam param1;
  CALparam param2;
  CALparam param3;
  CALparam param4;
  CALparam param5;
  CALparam param6;
  CALparam param7;
} CALdomainparam;

/* "calCtxRunProgramParams" */
typedef CALresult(CALAPIENTRYP PFNCALCTXRUNPROGRAMPARAMS)(CALevent* event, CALcontext context,
                                                          CALfunc func, const CALdomain* domain,
                                                          const CALdomainparam* params);

/* CAL_EXT_RES_CREATE: a resource over the caller's memory, at any address.
 * The size is in bytes, or 0 to leave it unchecked. */

/* "calResCreate1D" */
typedef CALresult(CALAPIENTRYP PFNCALRESCREATE1D)(CALresource* resource, CALdevice device,
                                                  CALvoid* memory, CALuint width, CALformat format,
                                                  CALuint size, CALuint flags);

/* "calResCreate2D" */
typedef CALresult(CALAPIENTRYP PFNCALRESCREATE2D)(CALresource* resource, CALdevice device,
                                                  CALvoid* memory, CALuint width, CALuint height,
                                                  CALformat format, CALuint size, CALuint flags);

/* CAL_EXT_COMPUTE_SHADER: the functions of cal.h with these names. */

typedef CALresult(CALAPIENTRYP PFNCALCTXRUNPROGRAMGRID)(CALevent* event, CALcontext context,
                                                        CALprogramGrid* grid);
typedef CALresult(CALAPIENTRYP PFNCALCTXRUNPROGRAMGRIDARRAY)(CALevent* event, CALcontext context,
                                                             CALprogramGridArray* grids);
typedef CALresult(CALAPIENTRYP PFNCALMODULEGETFUNCINFO)(CALfuncInfo* info, CALcontext context,
                                                        CALmodule module, CALfunc func);

/* CAL_EXT_SAMPLER_PARAM: a value is an enum or the float that equals it, and reads back as set. */

typedef enum calSamplerParameterEnum {
  CAL_SAMPLER_PARAM_FETCH4 = 0,  /* With a CALboolean. */
  CAL_SAMPLER_PARAM_DEFAULT = 0, /* With null: resets the sampler. */
  CAL_SAMPLER_PARAM_MIN_FILTER = 1,
  CAL_SAMPLER_PARAM_MAG_FILTER = 2,
  CAL_SAMPLER_PARAM_WRAP_S = 3,
  CAL_SAMPLER_PARAM_WRAP_T = 4,
  CAL_SAMPLER_PARAM_WRAP_R = 5,
  CAL_SAMPLER_PARAM_BORDER_COLOR = 6, /* With four floats. */
  CAL_SAMPLER_PARAM_LAST = 7
} CALsamplerParameter;

typedef enum calSamplerParamMinFilter {
  CAL_SAMPLER_MIN_LINEAR = 0,
  CAL_SAMPLER_MIN_NEAREST = 1,
  CAL_SAMPLER_MIN_NEAREST_MIPMAP_NEAREST = 2,
  CAL_SAMPLER_MIN_NEAREST_MIPMAP_LINEAR = 3,
  CAL_SAMPLER_MIN_LINEAR_MIPMAP_NEAREST = 4,
  CAL_SAMPLER_MIN_LINEAR_MIPMAP_LINEAR = 5,
  reserved_min0 = 6,
  CAL_SAMPLER_MIN_LINEAR_FOUR_SAMPLE = 7,
  CAL_SAMPLER_MIN_LINEAR_FOUR_SAMPLE_MIPMAP_NEAREST = 8,
  reserved_min1 = 9,
  reserved_min2 = 10
} CALsamplerParamMinFilter;

typedef enum calSamplerParamMagFilter {
  CAL_SAMPLER_MAG_NEAREST = 0,
  CAL_SAMPLER_MAG_LINEAR = 1,
  reserved_mag0 = 2,
  reserved_mag1 = 3,
  CAL_SAMPLER_MAG_LINEAR_FOUR_SAMPLE = 4
} CALsamplerParamMagFilter;

typedef enum calSamplerParamWrapMode {
  CAL_SAMPLER_WRAP_REPEAT = 0,
  CAL_SAMPLER_WRAP_MIRRORED_REPEAT = 1,
  CAL_SAMPLER_WRAP_CLAMP_TO_EDGE = 2,
  CAL_SAMPLER_WRAP_MIRROR_CLAMP_TO_EDGE_EXT = 3,
  CAL_SAMPLER_WRAP_CLAMP = 4,
  CAL_SAMPLER_WRAP_MIRROR_CLAMP_EXT = 5,
  CAL_SAMPLER_WRAP_CLAMP_TO_BORDER = 6,
  CAL_SAMPLER_WRAP_MIRROR_CLAMP_TO_BORDER_EXT = 7
} CALsamplerParamWrapMode;

/* "calCtxSetSamplerParams" and "calCtxGetSamplerParams" */
typedef CALresult(CALAPIENTRYP PFNCALSETSAMPLERPARAMS)(CALcontext context, CALname sampler,
                                                       CALsamplerParameter parameter,
                                                       CALvoid* value);
typedef CALresult(CALAPIENTRYP PFNCALGETSAMPLERPARAMS)(CALcontext context, CALname sampler,
                                                       CALsamplerParameter parameter,
                                                       CALvoid* value);

/* Extension 0x8011: the counter of append_buf_*_id(index), from 1 to CAL_MAX_ATOMIC_COUNTER. */

/* "calReadAtomicCounter" and "calWriteAtomicCounter" */
typedef CALresult(CALAPIENTRYP PFNCALREADATOMICCOUNTER)(CALdevice device, CALuint index,
                                                        CALuint* value);
typedef CALresult(CALAPIENTRYP PFNCALWRITEATOMICCOUNTER)(CALdevice device, CALuint index,
                                                         CALuint value);

#ifdef __cplusplus
}
#endif

#endif
