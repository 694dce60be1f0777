// A CAL program to capture: one kernel that is refused, two launches of a pixel kernel and three of
// a compute kernel. It prints what the last left in its buffer.
#include <CAL/cal.h>
#include <CAL/cal_ext.h>
#include <CAL/calcl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) ((call) == CAL_RESULT_OK ? (void)0 : (void)(puts(#call), exit(1)))

// x is the input two places on, scrambled; y is approximate; z is a NaN.
static const char pixelKernel[] =
    "il_ps_2_0\n"
    "dcl_input_interp(linear) v0.xy__\n"
    "dcl_resource_id(0)_type(2d,unnorm)_fmtx(uint)_fmty(uint)_fmtz(uint)_fmtw(uint)\n"
    "dcl_output_generic o0\n"
    "dcl_literal l0, 2.0, 0x1BADCAFE, -1.0, 0\n"
    "add r0, v0, l0.x000\n"
    "sample_resource(0)_sampler(0) r1, r0.xyxx\n"
    "ixor r2.x, r1.x, l0.y\n"
    "sin_vec r2.y, v0.x\n"
    "sqrt_vec r2.z, l0.z\n"
    "mov o0, r2.xyz0\n"
    "end\n";

// Each launch adds the constant and the count of earlier launches to g[0], which is also in srv0.
static const char computeKernel[] =
    "il_cs_2_0\n"
    "dcl_num_thread_per_group 1\n"
    "dcl_cb cb0[1]\n"
    "dcl_gds_id(0) 4\n"
    "dcl_raw_srv_id(0)\n"
    "dcl_literal l0, 0, 1, 16, 0\n"
    "gds_read_add_id(0) r0.x, l0.x, l0.y\n"
    "iadd r0, r0.x, cb0[0]\n"
    "srv_raw_load_id(0) r1, l0.z\n"
    "iadd g[0], r1, r0\n"
    "end\n";

static CALdevice device;
static CALcontext context;

static CALextproc extension(CALextid id, const char* name) {
  CALextproc function = NULL;
  CHECK(calExtGetProc(&function, id, name));
  return function;
}

static CALfunc load(const char* kernel, CALmodule* module) {
  CALobject object = NULL;
  CALimage image = NULL;
  CALfunc func = 0;
  CHECK(calclCompile(&object, CAL_LANGUAGE_IL, kernel, CAL_TARGET_CYPRESS));
  CHECK(calclLink(&image, &object, 1));
  CHECK(calModuleLoad(module, context, image));
  CHECK(calModuleGetEntry(&func, context, *module, "main"));
  return func;
}

static CALname nameOf(CALmodule module, const char* text) {
  CALname name = 0;
  CHECK(calModuleGetName(&name, context, module, text));
  return name;
}

static void bind(CALmodule module, const char* name, CALuint* words, CALuint width,
                 CALuint height) {
  CALresource resource = 0;
  CALmem memory = 0;
  const PFNCALRESCREATE2D create =
      (PFNCALRESCREATE2D)extension(CAL_EXT_RES_CREATE, "calResCreate2D");
  CHECK(create(&resource, device, words, width, height, CAL_FORMAT_UNSIGNED_INT32_4,
               width * height * 16, 0));
  CHECK(calCtxGetMem(&memory, context, resource));
  CHECK(calCtxSetMem(context, nameOf(module, name), memory));
}

static void runPixelKernel(void) {
  static CALuint input[32], output[32];
  for (CALuint index = 0; index < 32; ++index) input[index] = index;
  CALmodule module = 0;
  const CALfunc func = load(pixelKernel, &module);
  bind(module, "i0", input, 4, 2);
  bind(module, "o0", output, 4, 2);
  CALuint wrap = CAL_SAMPLER_WRAP_REPEAT;
  CHECK(((PFNCALSETSAMPLERPARAMS)extension(CAL_EXT_SAMPLER_PARAM, "calCtxSetSamplerParams"))(
      context, nameOf(module, "s0"), CAL_SAMPLER_PARAM_WRAP_S, &wrap));
  CALevent event = 0;
  CHECK(calCtxRunProgram(&event, context, func, &(CALdomain){0, 0, 4, 2}));
  CHECK(calCtxRunProgram(&event, context, func, &(CALdomain){3, 1, 1, 1}));
}

static void runComputeKernel(void) {
  static CALuint buffer[8] = {0, 0, 0, 0, 1, 2, 3, 4}, constant[4] = {100, 200, 300, 400};
  CALmodule module = 0;
  CALprogramGrid grid = {load(computeKernel, &module), {1, 1, 1}, {1, 1, 1}, 0};
  bind(module, "cb0", constant, 1, 1);
  bind(module, "g[]", buffer + 4, 1, 1);
  bind(module, "srv0", buffer, 2, 1);
  CALevent event = 0;
  for (int run = 0; run < 3; ++run) CHECK(calCtxRunProgramGrid(&event, context, &grid));
  while (calCtxIsEventDone(context, event) == CAL_RESULT_PENDING) {
  }
  printf("%u %u %u %u\n", buffer[4], buffer[5], buffer[6], buffer[7]);
}

int main(void) {
  CHECK(calInit());
  CHECK(calDeviceOpen(&device, 0));
  CHECK(calCtxCreate(&context, device));
  CALobject object = NULL;
  calclCompile(&object, CAL_LANGUAGE_IL, "il_ps_2_0\nmull o0\nend\n", CAL_TARGET_CYPRESS);
  runPixelKernel();
  runComputeKernel();
  return 0;
}
