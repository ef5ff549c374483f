// Keeps the profiler's own work out of the profile, and out of the program's sight.
#ifndef INSTRUMENT_PRELOAD_GUEST_H
#define INSTRUMENT_PRELOAD_GUEST_H

#include <fenv.h>
#include <locale.h>
#include <stdbool.h>

#include "instrument/profile/routine.h"

// True on the thread that started MPI.
extern FAST_THREAD_LOCAL bool on_main_thread;

typedef struct {
    const Callee *routine;
    fenv_t arithmetic;
    locale_t locale;
    int error;
} Visit;

// Between the two, calls are not counted, no arithmetic traps, and numbers have decimal points.
Visit visit_begin(void);
void visit_end(const Visit *visit);

#endif
