// What a routine's check and its algorithm are given. frame.h runs them.
#ifndef COMM_API_CALL_H
#define COMM_API_CALL_H

#include "comm/api/arguments.h"
#include "comm/summa/executor.h"

typedef struct Call {
    gridmul_context *context;
    RoutineId routine;
    Arguments *arguments;
    // The routine's check sets these. The ranks must agree on them.
    Gemm gemm;      // the operands; the output is in C's place, whatever the caller calls it
    Matrix initial; // C as it was before, for a call that only verifies
    uint64_t key;   // of any other arguments
    Demands demands;
    // The frame sets these.
    Hazard own_hazard;
    Machine machine;
    Executor executor;
} Call;

// A check is local. For a bad argument it fails the context's status and returns false.
#define DECLARE_STEPS(ID, name, takes, form, shapes, flops, check, algorithm)                      \
    bool check(Call *call);                                                                        \
    void algorithm(Call *call);
ROUTINE_TABLE(DECLARE_STEPS)

#endif
