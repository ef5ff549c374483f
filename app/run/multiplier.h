// The run as a client of libgridmul. All of it is collective.
#ifndef APP_RUN_MULTIPLIER_H
#define APP_RUN_MULTIPLIER_H

#include "app/plan/planning.h"
#include "app/run/owned_matrix.h"
#include "comm/api/gridmul.h"

typedef struct {
    gridmul_context *context;
    const TaskPlan *plan;
    int64_t *pivots;
    union {
        float floats[2];
        double doubles[2];
    } alpha, beta;
} Multiplier;

// Hands the plan to the library. Close it whatever the result.
bool multiplier_open(Multiplier *multiplier, Job *job, const Planning *planning);
void multiplier_close(Multiplier *multiplier);
// Local. A rank's part, in the library's terms.
gridmul_matrix multiplier_matrix(const Multiplier *multiplier, Operand operand,
                                 const OwnedMatrix *part);
// Local. Makes the library's code the job's. True for success.
bool multiplier_check(const Multiplier *multiplier, Job *job, int code);
// Local. `parts` are the rank's parts of A, B and C.
Invocation multiplier_invocation(const Multiplier *multiplier, const OwnedMatrix *parts);

#endif
