#include "comm/scalapack/core/eigensolvers.h"

#include <string.h>

#include "comm/api/frame.h"
#include "comm/scalapack/request.h"

typedef struct {
    Call *call;
    const Request *request;
    Range found; // among the values that the library has given
} Answer;

// The lower bound is left out, and the upper one is not.
static void select_values(void *data)
{
    Answer *answer = data;
    const FortranCall *given = answer->request->call;
    const void *values = answer->call->arguments->values;
    bool single = call_is_single(given);
    answer->found = (Range){0, 0};
    for (int64_t index = 0; index < *given->n; index++) {
        answer->found.first += real_load(values, index, single) <= real_load(given->vl, 0, single);
        answer->found.end += real_load(values, index, single) <= real_load(given->vu, 0, single);
    }
    answer->found.first = min64(answer->found.first, answer->found.end);
    for (int64_t index = answer->found.first; index < answer->found.end; index++)
        real_store(given->w, index - answer->found.first, single, real_load(values, index, single));
}

// A call is planned before it runs, when nothing says how many eigenvalues lie between the bounds.
// So all pairs are found, and those that are wanted are moved to the program's arrays.
static void solve_between_bounds(Answer *answer)
{
    Call *call = answer->call;
    Executor *executor = &call->executor;
    Matrix *vectors = &call->gemm.of[OPERAND_A], z = *vectors;
    Range all = answer->found;
    call->arguments->values = executor_bytes(executor, all.end * (int64_t)sizeof(double));
    if (call->arguments->a)
        *vectors = executor_matrix(executor, &z, z.layout);
    call_algorithm(call);
    if (call->context->info == 0)
        executor_compute(executor, select_values, answer);
    if (call->context->info == 0 && call->arguments->a) {
        Matrix from = matrix_block(vectors, executor->world->rank, all, answer->found);
        Matrix to =
            matrix_block(&z, executor->world->rank, all, (Range){0, range_length(answer->found)});
        executor_move(executor, &to, 0, 1, &from);
    }
    *vectors = z;
}

// No vector fails to converge, and no cluster is left that is not orthogonal.
static void report(void *data)
{
    enum { NOT_POSITIVE_DEFINITE = 16 };
    const Answer *answer = data;
    const FortranCall *given = answer->request->call;
    int64_t *info = &answer->call->context->info, ranks = answer->call->executor.world->size;
    if (*info != 0) {
        given->ifail[0] = (int)*info;
        *info = NOT_POSITIVE_DEFINITE;
        return;
    }
    *given->found = (int)range_length(answer->found);
    if (!answer->call->arguments->a)
        return;
    *given->nz = *given->found;
    if (!given->ifail)
        return;
    memset(given->ifail, 0, (size_t)*given->found * sizeof(int));
    memset(given->iclustr, 0, 2 * (size_t)ranks * sizeof(int));
    for (int64_t rank = 0; rank < ranks; rank++)
        real_store(given->gap, rank, call_is_single(given), -1);
}

void run_eigensolver(Call *call)
{
    Answer answer = {call, call->arguments->adapter_data, {0, call->arguments->count}};
    if (answer.request->is_by_value)
        solve_between_bounds(&answer);
    else
        call_algorithm(call);
    if (answer.request->call->range)
        executor_compute(&call->executor, report, &answer);
}
