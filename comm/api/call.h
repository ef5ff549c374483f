// The frame of every collective call: check, agree, make room, run, verify, restore. A routine
// gives only the steps that are its own.
#ifndef COMM_API_CALL_H
#define COMM_API_CALL_H

#include "comm/api/arguments.h"
#include "comm/api/context.h"
#include "comm/summa/staging.h"
#include "comm/summa/verify.h"

typedef struct Routine Routine;

typedef struct {
    gridmul_context *context;
    const Routine *routine;
    const Arguments *arguments;
    // The routine's check sets these.
    Gemm gemm;      // the operands, and in C the matrix that is written
    Matrix initial; // C as it was before the call, if verification needs it
    bool verifies, keeps_initial;
    // The frame sets these before each attempt to arrange.
    Machine machine;
    Staging staging;
    double memory, checking_bytes; // on a node: the limit, and verification's part of that
} Call;

struct Routine {
    // Local. False, with the context's status failed, for a bad argument.
    bool (*check)(Call *call);
    // Local. Plans, and lays out the workspace. It may fail the status. May be NULL.
    Need (*arrange)(Call *call);
    // Collective. May be NULL.
    void (*run)(Call *call);
    // Local. What must hold of the result, for a routine that sets `verifies`. May be NULL.
    Claim (*claim)(const Call *call);
    bool is_timed; // gridmul_last_timings describes it
};

// Collective. Returns the same code on every rank.
int call_routine(gridmul_context *context, const Routine *routine, const Arguments *arguments);
// For `arrange`: counts the workspace of a node's ranks together.
void call_admit(Call *call, double own_bytes, double ring_bytes);

#endif
