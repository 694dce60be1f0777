// Part of every test program, so that none fills the user's cache or is served by it.
#include <stdlib.h>

__attribute__((constructor)) static void turnCacheOff(void) { setenv("ILIUM_CACHE_DIR", "off", 1); }
