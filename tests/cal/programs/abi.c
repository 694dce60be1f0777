/* Compares the headers with abi.def. Built both as C89 and as C++98. */
#include <CAL/cal.h>
#include <CAL/cal_ext.h>
#include <CAL/cal_ext_counter.h>
#include <CAL/calcl.h>
#include <stddef.h>
#include <stdio.h>

/* Clients define these themselves, so the headers must not. */
typedef int CALwaitType;
typedef int PFNCALCTXWAITFOREVENTS;
int calCtxWaitForEvents;

static const struct {
  const char* name;
  size_t actual, expected;
} figures[] = {
#define VALUE(name, value) {#name, name, value},
#define SIZE(type, bytes) {"sizeof " #type, sizeof(type), bytes},
#define OFFSET(type, field, offset) {#type "." #field, offsetof(type, field), offset},
#define EXPORT(library, name)
#include "abi.def"
    {"struct tag", sizeof(struct CALdeviceattribsRec), 112},
    {"dimension tag", sizeof(enum _CALdimensionEnum), 4},
    {"sampler parameter tag", sizeof(enum calSamplerParameterEnum), 4},
    {"min filter tag", sizeof(enum calSamplerParamMinFilter), 4},
    {"mag filter tag", sizeof(enum calSamplerParamMagFilter), 4},
    {"wrap mode tag", sizeof(enum calSamplerParamWrapMode), 4}};

/* These fail to compile if the typedefs have other parameters. */
CALresult (*readCounter)(CALdevice, CALuint, CALuint*) = (PFNCALREADATOMICCOUNTER)0;
CALresult (*writeCounter)(CALdevice, CALuint, CALuint) = (PFNCALWRITEATOMICCOUNTER)0;

int main(void) {
  int wrong = 0;
  size_t index;
  for (index = 0; index < sizeof figures / sizeof *figures; ++index) {
    if (figures[index].actual == figures[index].expected) continue;
    printf("%s is %lu, not %lu\n", figures[index].name, (unsigned long)figures[index].actual,
           (unsigned long)figures[index].expected);
    wrong = 1;
  }
  return wrong;
}
