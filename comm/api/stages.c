// The eigensolver's stages, which only the drop-in calls. Their vectors are as ScaLAPACK has them.
#include <math.h>

#include "comm/api/operands.h"
#include "comm/api/routines.h"
#include "comm/eigen/checks.h"
#include "comm/eigen/divide.h"
#include "comm/eigen/reflectors.h"

static double *new_doubles(Call *call, int64_t count)
{
    return executor_bytes(&call->executor, count * (int64_t)sizeof(double));
}

static bool check_sytrd(Call *call)
{
    return take_output(call, "A") &&
           take_triangle(call, "A", FORM_HERMITIAN, &call->gemm.of[OPERAND_C]) &&
           demand_finite(call);
}

// d, e and tau lie with the columns of the whole array. A lower triangle's last column has no e.
static void deal_tridiagonal(Call *call, Tridiagonal result)
{
    const Arguments *given = call->arguments;
    const Matrix *a = &call->gemm.of[OPERAND_C];
    const Element *element = &ELEMENTS[a->view.type];
    int64_t before = arguments_local_offset(call->context, given->c, true);
    for (int64_t local = 0; local < axis_count(a->part.cols); local++) {
        int64_t col = axis_global(a->part.cols, local);
        real_store(given->d, before + local, element->single, result.d[col]);
        if (a->triangle.side == UPPER || col + 1 < matrix_cols(a))
            real_store(given->e, before + local, element->single, result.e[col]);
        element_store(a->view.type, (char *)given->tau + (before + local) * element->size,
                      element_load(a->view.type, result.tau + col * element->size));
    }
}

static void sytrd(Call *call)
{
    Executor *executor = &call->executor;
    const Matrix *a = &call->gemm.of[OPERAND_C];
    int64_t order = matrix_rows(a);
    Matrix initial = executor_keep(executor, a);
    Tridiagonal result;
    result.d = new_doubles(call, order);
    result.e = new_doubles(call, order);
    result.tau = executor_bytes(executor, order * ELEMENTS[a->view.type].size);
    reduce_to_tridiagonal(executor, a, result);
    verify_tridiagonal(executor, &initial, a, result);
    if (executor->stage == RUNNING)
        deal_tridiagonal(call, result);
}

static bool check_ormtr(Call *call)
{
    const Arguments *given = call->arguments;
    char side, trans;
    return take_output(call, "C") && take_letter(call, "side", given->side, "LR", &side) &&
           take_letter(call, "trans", given->transa,
                       ELEMENTS[given->c->type].reals == 2 ? "NC" : "NT", &trans) &&
           take_input(call, OPERAND_A, "A", 'N', given->a) &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_A]) && demand_finite(call);
}

// Every process row has tau by its columns of A, so the first one sends it to all ranks.
static Matrix replicate_tau(Call *call)
{
    Executor *executor = &call->executor;
    const Matrix *a = &call->gemm.of[OPERAND_A];
    int rank = executor->world->rank;
    bool lower = a->triangle.side == LOWER;
    Range all = {0, matrix_cols(a)}, used = {!lower, all.end - lower}, one_row = {0, 1};
    Matrix local = {{distribution_within(a->layout.rows, one_row), a->layout.cols},
                    .view.type = a->view.type};
    local.part = layout_part(&local.layout, rank);
    local.view = view_dense((char *)call->arguments->tau +
                                arguments_local_offset(call->context, call->arguments->a, true) *
                                    ELEMENTS[a->view.type].size,
                            a->view.type, axis_count(local.part.rows), axis_count(local.part.cols));
    Matrix whole = executor_matrix(
        executor, &local, (Layout){distribution_replicated(1), distribution_replicated(all.end)});
    Matrix from = matrix_block(&local, rank, one_row, used),
           to = matrix_block(&whole, rank, one_row, used);
    executor_move(executor, &to, 0, 1, &from);
    return whole;
}

static void ormtr(Call *call)
{
    const Arguments *given = call->arguments;
    if (matrix_rows(&call->gemm.of[OPERAND_A]) > 1)
        apply_reflectors(&call->executor,
                         &(Reflectors){call->gemm.of[OPERAND_A], replicate_tau(call).view.data},
                         given->side == 'L', given->transa != 'N', &call->gemm.of[OPERAND_C]);
}

static bool check_stedc(Call *call)
{
    const Arguments *given = call->arguments;
    bool single = ELEMENTS[given->c->type].single, finite = true;
    for (int64_t row = 0; row < given->c->rows; row++) {
        double pair[] = {real_load(given->d, row, single),
                         row > 0 ? real_load(given->e, row - 1, single) : 0};
        finite &= isfinite(pair[0]) && isfinite(pair[1]);
        call->key = key_of_words(call->key, pair, sizeof pair);
    }
    return take_output(call, "Z") && (finite || status_fail(&call->context->status, EXIT_INPUT,
                                                            "the matrix holds inf or NaN"));
}

static void stedc(Call *call)
{
    Executor *executor = &call->executor;
    const Arguments *given = call->arguments;
    const Matrix *z = &call->gemm.of[OPERAND_C];
    bool single = ELEMENTS[z->view.type].single;
    int64_t order = matrix_rows(z), held = executor->stage == RUNNING ? order : 0;
    double *d = new_doubles(call, order), *e = new_doubles(call, order),
           *values = new_doubles(call, order);
    for (int64_t row = 0; row < held; row++) {
        values[row] = d[row] = real_load(given->d, row, single);
        e[row] = row + 1 < order ? real_load(given->e, row, single) : 0;
    }
    divide_and_conquer(executor, values, e, z);
    verify_eigenpairs(executor, d, e, values, z);
    for (int64_t row = 0; row < held; row++)
        real_store(given->d, row, single, values[row]);
}

const Routine SYTRD = {"sytrd", check_sytrd, .algorithm = sytrd};
const Routine ORMTR = {"ormtr", check_ormtr, .algorithm = ormtr};
const Routine STEDC = {"stedc", check_stedc, .algorithm = stedc};
