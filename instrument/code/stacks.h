// Recognises the call stacks that it has seen before, without unwinding them again: it remembers
// where each return address lay, and reads those places. One thread at a time.
#ifndef INSTRUMENT_CODE_STACKS_H
#define INSTRUMENT_CODE_STACKS_H

#include <stdint.h>

enum { STACK_DEPTH = 20 };

typedef struct {
    int depth;
    uintptr_t returns[STACK_DEPTH]; // innermost first
} Stack;

// What `name` answered for this thread's present stack, from `first_return` outwards, and
// `subject`.
int stacks_recognise(const void *subject, uintptr_t first_return,
                     int (*name)(const void *subject, const Stack *stack));

#endif
