// A failure: the exit code that it earns and the one message that explains it.
#ifndef INSTRUMENT_BASE_STATUS_H
#define INSTRUMENT_BASE_STATUS_H

#include <stdbool.h>

#define ERROR_PREFIX "gridmul: error: "

enum { EXIT_MACHINE = 1, EXIT_INPUT = 2, EXIT_VERIFY = 3, EXIT_SIGNAL = 128 };

typedef struct {
    int code; // 0 while all is well
    char message[5000];
} Status;

static inline void status_clear(Status *status)
{
    status->code = 0;
    status->message[0] = '\0';
}

// Keeps the first failure only.
__attribute__((format(printf, 3, 4))) void status_set(Status *status, int code, const char *format,
                                                      ...);
// Evaluates to false, so that a function can `return status_fail(...)`.
#define status_fail(...) (status_set(__VA_ARGS__), false)

#endif
