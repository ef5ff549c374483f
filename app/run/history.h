// What a run keeps of its repetitions, in memory that does not grow with their number. No MPI.
#ifndef APP_RUN_HISTORY_H
#define APP_RUN_HISTORY_H

#include <jansson.h>

#include "comm/api/gridmul.h"

enum { MOST_PERIODS = 256 };

// What A's factors tell about it, as gridmul_gecon gives them. Each is NaN when it is not known.
typedef struct {
    double rcond, growth;
} Conditioning;

// The repetitions that ended in one stretch of the run.
typedef struct {
    int64_t repetitions;
    double multiply_seconds, end;
} Period;

typedef struct {
    double flops; // of one repetition
    int64_t repetitions, verified;
    // Of every `stride`th one: until the last rank finished, and until this one did.
    double *samples, *own_samples;
    int64_t kept, capacity, stride;
    double best, worst;
    Period periods[MOST_PERIODS];
    double period_seconds;
    double product_seconds, verify_seconds; // of this rank, in all
    Conditioning conditioning;
    gridmul_verification verification; // the worst
} History;

// The first `repeat` samples are all kept.
void history_open(History *history, double flops, int64_t repeat);
void history_close(History *history);
// A repetition that ended `elapsed` seconds into the run.
void history_add(History *history, double seconds, double own_seconds, double elapsed);
void history_add_verification(History *history, gridmul_verification verification);
double history_own_median(History *history);
// Fills the record's `multiply` and `verify` as far as it goes.
void history_describe(const History *history, json_t *record);

#endif
