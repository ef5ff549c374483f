// What the unwinding tables and the code of this process say of an address. Answers are kept, since
// reading the tables for every frame of every sample would slow the program. One thread only.
#ifndef INSTRUMENT_CODE_FRAME_RULES_H
#define INSTRUMENT_CODE_FRAME_RULES_H

#include "instrument/code/instructions.h"

typedef enum { CODE_UNKNOWN, CODE_PROGRAM, CODE_LIBRARY, CODE_RUNTIME } CodeKind;

typedef struct {
    const void *id; // the same for all addresses of an object; NULL outside them
    CodeKind kind;
} Owner;

typedef struct {
    enum { SAVED_UNKNOWN, SAVED_NOWHERE, SAVED_IN_REGISTER, SAVED_ON_STACK } how;
    int32_t offset; // from the frame's top
} Saved;

// A frame's top is the caller's stack pointer, which DWARF calls the canonical frame address.
typedef struct {
    uintptr_t address;
    Owner owner;
    enum { TOP_UNKNOWN, TOP_FROM_STACK_POINTER, TOP_FROM_FRAME_POINTER } top;
    int32_t top_offset;
    Saved return_address, frame_pointer;
    CallInstruction call; // that ends with the byte at `address`
} FrameRule;

// For the innermost frame, which has no `call`; and for the others.
FrameRule frame_rule_at(uintptr_t address);
FrameRule frame_rule_of_caller(uintptr_t return_address);
Owner owner_of(uintptr_t address);
// Looks for objects that were loaded since, and returns whether there are any. Earlier owners are
// then void.
bool frame_rules_refresh(void);
void frame_rules_release(void);

#endif
