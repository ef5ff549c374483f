// Where this rank ran outside MPI, and what its main thread did at what time.
#ifndef INSTRUMENT_PROFILE_SAMPLES_H
#define INSTRUMENT_PROFILE_SAMPLES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// Async-signal-safe. `serial` is for the main thread outside parallel regions.
void samples_add(uintptr_t address, double seconds, bool main_thread, bool serial);
// A library was running at `address` for the program's call at `caller`. One thread at a time.
void samples_add_caller(uintptr_t address, uintptr_t caller);
// The main thread was in the system call with that site.
void samples_add_system_call(int site, double begin, double end);

typedef struct {
    double begin, end;
} Interval;

// Charges what the main thread did in these times, when others waited for it. It sorts them.
void samples_charge_lateness(Interval *intervals, size_t count);
// Adds `samples` and `sample_callers`.
void samples_describe(json_t *rank);

#endif
