// Unwinds captured stacks of this process. One thread only.
#ifndef INSTRUMENT_CODE_UNWINDER_H
#define INSTRUMENT_CODE_UNWINDER_H

#include "instrument/code/capture.h"

// The call that led into the captured library, from outside it and the runtimes; or 0.
uintptr_t unwinder_caller(const Capture *capture);
void unwinder_release(void);

#endif
