// Where ScaLAPACK's routines differ from the library's: how they hold pivots and vectors, which
// breakdowns they report, and which inputs only they can reproduce the result of.
#include "comm/scalapack/core/conventions.h"

#include <math.h>

#include "comm/api/frame.h"
#include "comm/api/operands.h"
#include "comm/factor/triangular.h"
#include "comm/scalapack/request.h"

static const Request *request_of(const Call *call)
{
    return call->arguments->adapter_data;
}

static void *new_vector(Call *call, int64_t entry_bytes)
{
    return executor_bytes(&call->executor, request_of(call)->k * entry_bytes);
}

// ScaLAPACK divides by a zero on the diagonal.
static void trsm(Call *call)
{
    solve_triangular(&call->executor, &call->gemm);
}

// ScaLAPACK's pivots lie with their rows, and count the rows of the whole array from 1. Its panels
// also leave their pivots on the process rows that do not own them, from the next local row on,
// until a later panel overwrites them. p?laswp relies on that after a single panel.
static void deal_pivots(void *data)
{
    Call *call = data;
    const int64_t *pivots = call->arguments->pivots, count = request_of(call)->k;
    const Matrix *a = &call->gemm.of[OPERAND_C];
    const gridmul_matrix *given = call->arguments->c;
    int *local = request_of(call)->pivots + arguments_local_offset(call->context, given, false);
    for (int64_t first = 0; first < count; first += given->block_rows) {
        int *panel = local + axis_count_below(a->part.rows, first);
        for (int64_t row = first; row < min64(count, first + given->block_rows); row++)
            panel[row - first] = (int)(pivots[row] + given->row_offset + 1);
    }
}

static void getrf(Call *call)
{
    call->arguments->pivots = new_vector(call, sizeof(int64_t));
    call_algorithm(call);
    executor_compute(&call->executor, deal_pivots, call);
}

// Of several zeros on the diagonal, ScaLAPACK names the last of those that each rank meets first.
static void find_last_zero(void *data)
{
    Call *call = data;
    int64_t info = own_zero_on_diagonal(&call->gemm.of[OPERAND_C]);
    world_maximum(call->executor.world, &info, 1);
    note_info(call, info, "singular", "has a zero on the diagonal");
}

static void trtri(Call *call)
{
    executor_compute(&call->executor, find_last_zero, call);
    if (call->context->info == 0)
        call_algorithm(call);
}

// d, e and tau lie with the columns of the whole array. A lower triangle's last column has no e.
static void deal_tridiagonal(void *data)
{
    Call *call = data;
    const Request *given = request_of(call);
    Tridiagonal result = call->arguments->tridiagonal;
    const Matrix *a = &call->gemm.of[OPERAND_C];
    const Element *element = &ELEMENTS[a->view.type];
    int64_t before = arguments_local_offset(call->context, &given->c, true);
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
    Tridiagonal *result = &call->arguments->tridiagonal;
    result->d = new_vector(call, sizeof(double));
    result->e = new_vector(call, sizeof(double));
    result->tau = new_vector(call, ELEMENTS[request_of(call)->c.type].size);
    call_algorithm(call);
    executor_compute(&call->executor, deal_tridiagonal, call);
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
    local.view = view_dense((char *)request_of(call)->tau +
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
    if (matrix_rows(&call->gemm.of[OPERAND_A]) <= 1)
        return;
    call->arguments->tridiagonal.tau = replicate_tau(call).view.data;
    call_algorithm(call);
}

static bool check_tridiagonal(Call *call)
{
    const Request *given = request_of(call);
    bool single = ELEMENTS[given->c.type].single, finite = true;
    for (int64_t row = 0; row < given->n; row++) {
        double pair[] = {real_load(given->d, row, single),
                         row > 0 ? real_load(given->e, row - 1, single) : 0};
        finite &= isfinite(pair[0]) && isfinite(pair[1]);
        call->key = key_of_words(call->key, pair, sizeof pair);
    }
    return finite || status_fail(&call->context->status, EXIT_INPUT, "the matrix holds inf or NaN");
}

static void load_tridiagonal(void *call)
{
    const Request *given = request_of(call);
    Tridiagonal t = ((Call *)call)->arguments->tridiagonal;
    bool single = ELEMENTS[given->c.type].single;
    for (int64_t row = 0; row < given->n; row++) {
        t.d[row] = real_load(given->d, row, single);
        t.e[row] = row + 1 < given->n ? real_load(given->e, row, single) : 0;
    }
}

static void store_eigenvalues(void *call)
{
    const Request *given = request_of(call);
    for (int64_t row = 0; row < given->n; row++)
        real_store(given->d, row, ELEMENTS[given->c.type].single,
                   ((Call *)call)->arguments->eigenvalues[row]);
}

static void stedc(Call *call)
{
    call->arguments->tridiagonal.d = new_vector(call, sizeof(double));
    call->arguments->tridiagonal.e = new_vector(call, sizeof(double));
    call->arguments->eigenvalues = new_vector(call, sizeof(double));
    executor_compute(&call->executor, load_tridiagonal, call);
    call_algorithm(call);
    executor_compute(&call->executor, store_eigenvalues, call);
}

static bool check(Call *call)
{
    Demands *demands = &call->demands;
    RoutineId routine = call->routine;
    if (routine == STEDC)
        return check_tridiagonal(call);
    // The library's move may have one matrix for both ends, and ScaLAPACK's gives no such promise.
    if (routine == GEADD)
        demands->inputs = (unsigned)(call->gemm.alpha != 0) << OPERAND_A;
    // LAPACK's routines, which have no alpha, work in another order than ours. That carries an inf
    // or NaN to other entries.
    if (!(ROUTINES[routine].takes & TAKES_ALPHA))
        demands->finite = demands->inputs | 1U << OPERAND_C;
    // These two ignore the imaginary part of a factor's diagonal in some of their steps.
    demands->real_diagonals = (routine == LAUUM) << OPERAND_C | (routine == SYGST) << OPERAND_A;
    return true;
}

static void adapt(Call *call)
{
    static void (*const ADAPTED[ROUTINE_COUNT])(Call *) = {
        [TRSM] = trsm,   [GETRF] = getrf, [TRTRI] = trtri,
        [SYTRD] = sytrd, [ORMTR] = ormtr, [STEDC] = stedc};
    (ADAPTED[call->routine] ? ADAPTED[call->routine] : call_algorithm)(call);
}

const Steps SCALAPACK_CONVENTIONS = {check, adapt};
