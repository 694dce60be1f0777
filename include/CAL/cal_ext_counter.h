/* CAL_EXT_COUNTERS: measurements of the work that is queued between a begin and an end. */
#ifndef __CAL_EXT_COUNTER_H__
#define __CAL_EXT_COUNTER_H__

#include "cal_ext.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef CALuint CALcounter;

typedef enum CALcountertypeEnum {
  CAL_COUNTER_IDLE = 0, /* The share of the time in which no kernel ran, from 0 to 1. */
  CAL_COUNTER_INPUT_CACHE_HIT_RATE = 1 /* Cannot be measured, and reads 0. */
} CALcountertype;

/* "calCtxCreateCounter", and so on. */
typedef CALresult(CALAPIENTRYP PFNCALCTXCREATECOUNTER)(CALcounter* counter, CALcontext context,
                                                       CALcountertype type);
typedef CALresult(CALAPIENTRYP PFNCALCTXDESTROYCOUNTER)(CALcontext context, CALcounter counter);
typedef CALresult(CALAPIENTRYP PFNCALCTXBEGINCOUNTER)(CALcontext context, CALcounter counter);
typedef CALresult(CALAPIENTRYP PFNCALCTXENDCOUNTER)(CALcontext context, CALcounter counter);

/* Waits for the work that was measured. */
typedef CALresult(CALAPIENTRYP PFNCALCTXGETCOUNTER)(CALfloat* value, CALcontext context,
                                                    CALcounter counter);

#ifdef __cplusplus
}
#endif

#endif
