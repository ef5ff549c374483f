// The state of one `gridmul run`, and its phases. Each phase is collective, and returns false on
// every rank when any has failed.
#ifndef APP_RUN_RUN_H
#define APP_RUN_RUN_H

#include "app/io/matrix_file.h"
#include "app/job/job.h"
#include "app/job/run_plan.h"
#include "app/run/progress.h"
#include "comm/summa/multiply.h"
#include "app/run/verify.h"

typedef struct {
    Job *job;
    MatrixFile files[OPERANDS];
    Machine machine;
    RunPlan plan;
    Position at;
    Matrix whole[OPERANDS]; // on the root
    Matrix mine[OPERANDS], initial_c;
    Buffer staging;
    Engine engine;
    Account account;
    Progress progress;
    bool progress_at_once; // what the config said before its autos were resolved
    // Of the timed multiplies: until the last rank finished, and until this one did.
    double *samples, *own_samples;
    int64_t finished;
    json_t *interrupted_record; // what a signal would save, with the samples so far
} Run;

// operands.c
bool run_populate(Run *run);
bool run_sequential(Run *run);
bool run_spread(Run *run);
bool run_gather(Run *run);
bool run_write_result(Run *run);
// The matrix with op() applied.
Matrix run_operand(const Run *run, const Matrix *stored, Operand operand);
// Fails the job with a message about `what` unless `allocated`.
bool run_require_memory(Run *run, bool allocated, const char *what);

// repetitions.c
bool run_set_up(Run *run);
bool run_multiply(Run *run);
// From now on a signal saves the record so far. Local.
void run_prepare_for_interrupt(Run *run);

// run_record.c. These fill the record.
typedef struct {
    const char *name;
    double begin;
} Phase;

Phase phase_begin(const char *name);
// Collective. A rank that only waited gives `took_part` as false.
void phase_end(Run *run, Phase phase, bool took_part);
void record_phase(Run *run, const char *name, double seconds);
void record_outline(Run *run);
void record_samples(json_t *record, const double *samples, int64_t count, double flops);
void record_multiply(Run *run);
void record_verification(Run *run, const Verification *verification);

// advice.c. Turns the verdict's cause into keys to change.
void advise(json_t *record);

#endif
