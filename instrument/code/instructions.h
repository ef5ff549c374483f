// Reads the call that a return address follows, in this process. It tells which function was
// called even when that has since jumped to another, whose name may be stripped.
#ifndef INSTRUMENT_CODE_INSTRUCTIONS_H
#define INSTRUMENT_CODE_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool found;
    uintptr_t function; // of a direct call, or 0
    uintptr_t slot;     // where a call through the global offset table finds its function, or 0
} CallInstruction;

CallInstruction call_before(uintptr_t return_address);
// 0 for a call through a register.
uintptr_t call_target(const CallInstruction *call);

#endif
