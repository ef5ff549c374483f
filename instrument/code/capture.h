// A thread's registers and the top of its stack, copied in a signal handler. Another thread unwinds
// the copy, so bad unwinding tables cannot harm the program.
#ifndef INSTRUMENT_CODE_CAPTURE_H
#define INSTRUMENT_CODE_CAPTURE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t registers[32]; // in DWARF's order
    uintptr_t address, stack_begin;
    size_t stack_bytes;
    char stack[32 << 10];
} Capture;

void capture_prepare(void);
// These are async-signal-safe. `context` is a handler's third argument.
uintptr_t context_address(const void *context);
void capture_take(Capture *capture, const void *context);
// Copies as much as can be read, and returns how much that is.
size_t memory_peek(void *to, uintptr_t from, size_t bytes);

#endif
