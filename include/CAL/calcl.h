/* The CAL compiler, as Ilium provides it in libaticalcl. It needs no calInit. */
#ifndef __CALCL_H__
#define __CALCL_H__

#include "cal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CALlanguageEnum { CAL_LANGUAGE_IL = 1 } CALlanguage;

typedef enum CALCLprogramTypeEnum {
  CAL_PROGRAM_TYPE_PS = 0,
  CAL_PROGRAM_TYPE_CS = 1
} CALCLprogramType;

typedef void (*CALLogFunction)(const char* line);

CALAPI CALresult CALAPIENTRY calclGetVersion(CALuint* major, CALuint* minor, CALuint* imp);

/* The cause of this thread's last failure, with line and column if it lies in a kernel. */
CALAPI const CALchar* CALAPIENTRY calclGetErrorString(void);

/* Checks a kernel. The object runs on any device, whatever the target. */
CALAPI CALresult CALAPIENTRY calclCompile(CALobject* object, CALlanguage language,
                                          const CALchar* source, CALtarget target);

/* CAL_RESULT_NOT_SUPPORTED: Ilium does not run a Radeon's machine code. */
CALAPI CALresult CALAPIENTRY calclAssembleObject(CALobject* object, CALCLprogramType type,
                                                 const CALchar* source, CALtarget target);

/* A module takes the object that was compiled for its target, or else the first. */
CALAPI CALresult CALAPIENTRY calclLink(CALimage* image, CALobject* objects, CALuint count);

CALAPI CALresult CALAPIENTRY calclFreeObject(CALobject object);
CALAPI CALresult CALAPIENTRY calclFreeImage(CALimage image);

/* Gives the IL and then the code generated for the first device, a line at a time. */
CALAPI void CALAPIENTRY calclDisassembleImage(const CALimage image, CALLogFunction log);
CALAPI void CALAPIENTRY calclDisassembleObject(const CALobject* object, CALLogFunction log);

/* Saves an image for calImageRead. */
CALAPI CALresult CALAPIENTRY calclImageGetSize(CALuint* size, CALimage image);
CALAPI CALresult CALAPIENTRY calclImageWrite(CALvoid* buffer, CALuint size, CALimage image);

#ifdef __cplusplus
}
#endif

#endif
