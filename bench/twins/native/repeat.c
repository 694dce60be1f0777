// Repeats a launch and a wait with no interpreter in between, for timing tiny launches.
#include <stdint.h>

// On x86-64 and AArch64 Linux, a function whose parameters are all integers or pointers can be
// called as this, and ignores the arguments that it does not have.
typedef int (*Function)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                        intptr_t, intptr_t, intptr_t, intptr_t);

typedef struct {
  Function function;
  intptr_t arguments[11];
} Call;

static int make(const Call* call) {
  const intptr_t* a = call->arguments;
  return call->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

// Returns the first status that is not 0.
int repeat(const Call* launch, const Call* wait, int count) {
  int status = 0;
  for (int i = 0; i < count && status == 0; ++i) {
    status = make(launch);
    if (status == 0) status = make(wait);
  }
  return status;
}
