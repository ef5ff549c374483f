// Where ScaLAPACK's routines differ from the library's: how they hold pivots and vectors, which
// breakdowns they report, and which inputs only they can reproduce the result of.
#include "comm/scalapack/core/conventions.h"

#include <math.h>
#include <string.h>

#include "comm/api/frame.h"
#include "comm/api/operands.h"
#include "comm/factor/triangular.h"
#include "comm/scalapack/core/eigensolvers.h"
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
    int *local = request_of(call)->call->ipiv + arguments_local_offset(call->context, given, false);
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
    note_info(call, info, "A is singular", "has a zero on the diagonal");
}

static void trtri(Call *call)
{
    executor_compute(&call->executor, find_last_zero, call);
    if (call->context->info == 0)
        call_algorithm(call);
}

// Vectors lie with the columns of the whole array.
static void deal_tau(void *data)
{
    Call *call = data;
    const Request *given = request_of(call);
    Axis cols = call->gemm.of[OPERAND_C].part.cols;
    int64_t size = ELEMENTS[given->c.type].size,
            before = arguments_local_offset(call->context, &given->c, true);
    for (int64_t local = 0; local < axis_count_below(cols, given->k); local++)
        memcpy((char *)given->call->tau + (before + local) * size,
               (char *)call->arguments->tau + axis_global(cols, local) * size, (size_t)size);
}

static void geqrf(Call *call)
{
    call->arguments->tau = new_vector(call, ELEMENTS[request_of(call)->c.type].size);
    call_algorithm(call);
    executor_compute(&call->executor, deal_tau, call);
}

// A lower triangle's last column has no e.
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
        real_store(given->call->d, before + local, element->single, result.d[col]);
        if (a->triangle.side == UPPER || col + 1 < matrix_cols(a))
            real_store(given->call->e, before + local, element->single, result.e[col]);
    }
    deal_tau(call);
}

static void sytrd(Call *call)
{
    Tridiagonal *result = &call->arguments->tridiagonal;
    result->d = new_vector(call, sizeof(double));
    result->e = new_vector(call, sizeof(double));
    call->arguments->tau = result->tau = new_vector(call, ELEMENTS[request_of(call)->c.type].size);
    call_algorithm(call);
    executor_compute(&call->executor, deal_tridiagonal, call);
}

// Every process row has tau by its columns of A, so the first one sends it to all ranks.
static char *replicate_tau(Call *call, Operand operand, Range used)
{
    Executor *executor = &call->executor;
    const Matrix *a = &call->gemm.of[operand];
    int rank = executor->world->rank;
    Range all = {0, matrix_cols(a)}, one_row = {0, 1};
    Matrix local = {{distribution_within(a->layout.rows, one_row), a->layout.cols},
                    .view.type = a->view.type};
    local.part = layout_part(&local.layout, rank);
    local.view =
        view_dense((char *)request_of(call)->call->tau +
                       arguments_local_offset(
                           call->context,
                           operand == OPERAND_A ? call->arguments->a : call->arguments->c, true) *
                           ELEMENTS[a->view.type].size,
                   a->view.type, axis_count(local.part.rows), axis_count(local.part.cols));
    Matrix whole = executor_matrix(
        executor, &local, (Layout){distribution_replicated(1), distribution_replicated(all.end)});
    Matrix from = matrix_block(&local, rank, one_row, used),
           to = matrix_block(&whole, rank, one_row, used);
    executor_move(executor, &to, 0, 1, &from);
    return whole.view.data;
}

static void ormtr(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_A];
    bool lower = a->triangle.side == LOWER;
    if (matrix_rows(a) <= 1)
        return;
    call->arguments->tridiagonal.tau =
        replicate_tau(call, OPERAND_A, (Range){!lower, matrix_cols(a) - lower});
    call_algorithm(call);
}

static void with_reflectors(Call *call)
{
    if (request_of(call)->k > 0)
        call->arguments->tau = replicate_tau(call, call->routine == UNMQR ? OPERAND_A : OPERAND_C,
                                             (Range){0, request_of(call)->k});
    call_algorithm(call);
}

static bool check_tridiagonal(Call *call)
{
    const Request *given = request_of(call);
    bool single = ELEMENTS[given->c.type].single, finite = true;
    for (int64_t row = 0; row < given->n; row++) {
        double pair[] = {real_load(given->call->d, row, single),
                         row > 0 ? real_load(given->call->e, row - 1, single) : 0};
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
        t.d[row] = real_load(given->call->d, row, single);
        t.e[row] = row + 1 < given->n ? real_load(given->call->e, row, single) : 0;
    }
}

static void store_eigenvalues(void *call)
{
    const Request *given = request_of(call);
    for (int64_t row = 0; row < given->n; row++)
        real_store(given->call->d, row, ELEMENTS[given->c.type].single,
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
    // p?orgqr reads only its reflectors, and the rest of its matrix may hold anything.
    if (routine == UNGQR)
        return true;
    // LAPACK's routines, which have no alpha, work in another order than ours. That carries an inf
    // or NaN to other entries.
    if (!(ROUTINES[routine].takes & TAKES_ALPHA))
        demands->finite |= demands->inputs | 1U << OPERAND_C;
    // These two ignore the imaginary part of a factor's diagonal in some of their steps.
    demands->real_diagonals = (routine == LAUUM) << OPERAND_C | (routine == SYGST) << OPERAND_A;
    return true;
}

static void adapt(Call *call)
{
    static void (*const ADAPTED[ROUTINE_COUNT])(Call *) = {[TRSM] = trsm,
                                                           [GETRF] = getrf,
                                                           [TRTRI] = trtri,
                                                           [SYTRD] = sytrd,
                                                           [ORMTR] = ormtr,
                                                           [STEDC] = stedc,
                                                           [GEQRF] = geqrf,
                                                           [UNMQR] = with_reflectors,
                                                           [UNGQR] = with_reflectors,
                                                           [HEEV] = run_eigensolver,
                                                           [HEGV] = run_eigensolver};
    (ADAPTED[call->routine] ? ADAPTED[call->routine] : call_algorithm)(call);
}

const Steps SCALAPACK_CONVENTIONS = {check, adapt};
