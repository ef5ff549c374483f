// A thread's registers and the top of its stack, copied in a signal handler. Another thread unwinds
// the copy, so bad unwinding tables cannot harm the program.
#ifndef INSTRUMENT_CODE_CAPTURE_H
#define INSTRUMENT_CODE_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Those that unwinding needs. One that is not known is 0.
typedef struct {
    uintptr_t address, stack_pointer, frame_pointer, link;
} Registers;

typedef struct {
    Registers registers;
    size_t words;
    uintptr_t stack[8 << 10]; // from the stack pointer up; a BLAS kernel alone may use half
} Capture;

void capture_prepare(void);
// A descriptor through which other threads can capture the calling one, or -1.
int capture_open_state(void);
// False unless that thread is asleep in the kernel.
bool capture_blocked(Capture *capture, int state_file);

// These are async-signal-safe. `context` is a handler's third argument.
Registers context_registers(const void *context);
void capture_take(Capture *capture, const void *context);
// Copies as much as can be read, and returns how much that is.
size_t memory_peek(void *to, uintptr_t from, size_t bytes);

#endif
