// The frame of every collective call: check, agree, make room, run, restore. A routine gives only
// its check and its algorithm, which verifies what it has done.
#ifndef COMM_API_CALL_H
#define COMM_API_CALL_H

#include "comm/api/arguments.h"
#include "comm/api/context.h"
#include "comm/summa/executor.h"

typedef struct Routine Routine;

typedef struct {
    gridmul_context *context;
    const Routine *routine;
    const Arguments *arguments;
    // The routine's check sets these. The ranks must agree on them.
    Gemm gemm;      // the operands, and in C the matrix that is written
    Matrix initial; // C as it was before, for a call that only verifies
    uint64_t key;   // of any other arguments
    Demands demands;
    // The frame sets these.
    Hazard own_hazard;
    Machine machine;
    Executor executor;
} Call;

struct Routine {
    const char *name;
    // Local. False, with the context's status failed, for a bad argument.
    bool (*check)(Call *call);
    // A sequence of the executor's operations.
    void (*algorithm)(Call *call);
    bool is_untimed;     // gridmul_last_timings goes on describing the call before it
    bool takes_strassen; // if summa.strassen is set
};

// Collective. Returns the same code on every rank.
int call_routine(gridmul_context *context, const Routine *routine, const Arguments *arguments);

#endif
