// Eigenvalues and singular values, with their vectors. A takes the output's place, since it sets
// the sizes and is overwritten.
#include "comm/api/operands.h"
#include "comm/eigen/heev.h"
#include "comm/eigen/svd.h"
#include "comm/factor/triangular.h"

// The algorithms find values in double precision.
typedef struct {
    const Call *call;
    const double *found;
    Range wanted;
} Values;

static void store_values(void *data)
{
    const Values *job = data;
    for (int64_t index = 0; index < range_length(job->wanted); index++)
        real_store(job->call->arguments->values, index,
                   ELEMENTS[job->call->gemm.of[OPERAND_C].view.type].single,
                   job->found[job->wanted.first + index]);
}

static double *new_values(Call *call, int64_t count)
{
    return executor_bytes(&call->executor, count * (int64_t)sizeof(double));
}

bool check_heev(Call *call)
{
    const Arguments *given = call->arguments;
    Matrix *a = &call->gemm.of[OPERAND_C];
    if (!take_output(call, "A") || !take_triangle(call, "A", FORM_HERMITIAN, a))
        return false;
    long long order = matrix_rows(a), first = given->first, count = given->count;
    if (first < 0 || count < 0 || first > order - count)
        return status_fail(
            &call->context->status, EXIT_INPUT,
            "first is %lld and count is %lld, but A has %lld eigenvalues, counted from 0", first,
            count, order);
    call->key =
        key_of_words(call->key, (int64_t[]){first, count, given->kind}, 3 * sizeof(int64_t));
    call->demands.finite = 1U << OPERAND_C;
    return take_vector(call, "values", given->values, count) &&
           (!given->a || take_written(call, OPERAND_A, "vectors", given->a, order,
                                      max64(count, given->a->cols)));
}

bool check_hegv(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_C];
    if (!check_heev(call) ||
        !take_written(call, OPERAND_B, "B", call->arguments->b, matrix_rows(a), matrix_rows(a)))
        return false;
    call->demands.finite |= 1U << OPERAND_B;
    return take_triangle(call, "B", FORM_PLAIN, &call->gemm.of[OPERAND_B]);
}

void run_heev(Call *call)
{
    const Arguments *given = call->arguments;
    const Matrix *of = call->gemm.of, *a = &of[OPERAND_C];
    Executor *executor = &call->executor;
    Matrix vectors;
    Eigenpairs pairs = {{given->first, given->first + given->count},
                        new_values(call, matrix_rows(a)),
                        given->a ? &vectors : NULL};
    if (given->a)
        vectors = matrix_block(&of[OPERAND_A], executor->world->rank, (Range){0, matrix_rows(a)},
                               (Range){0, given->count});
    if (call->routine == HEGV)
        solve_pencil(executor, given->kind, a, &of[OPERAND_B], &pairs);
    else
        solve_eigenproblem(executor, a, &pairs);
    executor_compute(executor, store_values, &(Values){call, pairs.values, pairs.wanted});
}

void run_hegv(Call *call)
{
    if (note_info(call, factor_cholesky(&call->executor, &call->gemm.of[OPERAND_B]),
                  "B is not positive definite", "has a pivot that is not positive"))
        run_heev(call);
}

bool check_gesvd(Call *call)
{
    const Arguments *given = call->arguments;
    if (!take_output(call, "A"))
        return false;
    int64_t rows = given->c->rows, cols = given->c->cols, count = min64(rows, cols);
    call->demands.finite = 1U << OPERAND_C;
    return take_vector(call, "values", given->values, count) &&
           (!given->a || take_written(call, OPERAND_A, "U", given->a, rows, count)) &&
           (!given->b || take_written(call, OPERAND_B, "VT", given->b, count, cols));
}

void run_gesvd(Call *call)
{
    const Arguments *given = call->arguments;
    const Matrix *of = call->gemm.of;
    Range all = {0, min64(given->c->rows, given->c->cols)};
    double *values = new_values(call, all.end);
    if (all.end > 0)
        find_singular_values(&call->executor, &of[OPERAND_C], values,
                             given->a ? &of[OPERAND_A] : NULL, given->b ? &of[OPERAND_B] : NULL);
    executor_compute(&call->executor, store_values, &(Values){call, values, all});
}
