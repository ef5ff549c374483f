#include "comm/scalapack/workspace.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "comm/scalapack/descriptors.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/element.h"

static const int QUERY = -1;

bool workspace_is_query(const FortranCall *call)
{
    return (call->lwork && *call->lwork == QUERY) || (call->lrwork && *call->lrwork == QUERY) ||
           (call->liwork && *call->liwork == QUERY);
}

// The rows or columns of the matrix on one process row or column, as ScaLAPACK's numroc.
static int64_t count_on(const gridmul_matrix *matrix, int me, int64_t first_owner, int owners)
{
    int64_t block = matrix->block_rows;
    return axis_count((Axis){0, matrix->rows, block, owners, me, first_owner * block, 0});
}

// For p?syevx, p?syevr, p?sygvx and their Hermitian forms. Between two bounds it counts all of the
// vectors, so a call that may have too little room for them is left to ScaLAPACK.
static int64_t length_for_some_vectors(const Request *request)
{
    gridmul_matrix square = request->c, wanted = square;
    GridPlace at = request->grid;
    int64_t n = square.rows, block = square.block_rows, count = request->arguments.count;
    square.rows = max64(max64(n, block), 2);
    wanted.rows = max64(max64(count, block), 2);
    if (!request->call->ifail || request->routine == HEEV)
        square.rows = n;
    int64_t longest = max64(max64(n, block), 2), rows = count_on(&square, 0, 0, at.rows),
            cols = count_on(&wanted, 0, 0, at.cols);
    int64_t each = ceil_div(count, (int64_t)at.rows * at.cols),
            part = rows * cols + 2 * block * block;
    bool has_vectors = !request->omits[OPERAND_A];
    if (request->call->rwork)
        return n + block * (has_vectors ? rows + cols + block : max64(rows + 1, 3));
    if (!request->call->ifail)
        return 5 * n + 2 + (has_vectors ? max64(18 * n, part) + (each + 2) * n : 12 * n);
    return 5 * n + max64(5 * longest, has_vectors ? part : block * (rows + 1)) +
           has_vectors * each * longest;
}

// What ScaLAPACK's source asks of the routine's first work array, or 0 where its answer to a query
// tells. Some routines answer with the best length instead of the least.
static int64_t documented_length(const Request *request)
{
    const gridmul_matrix *c = &request->c;
    GridPlace at = request->grid;
    switch (request->routine) {
    case SYGST:
        return max64(count_on(c, 0, 0, at.rows) + 1, 3) * c->block_rows;
    case SYTRD:
        return max64(count_on(c, at.row, c->first_row_owner + c->row_offset / c->block_rows,
                              at.rows) +
                         1,
                     3) *
               c->block_rows;
    case STEDC:
        return 6 * c->rows + 2 * count_on(c, at.row, c->first_row_owner, at.rows) *
                                 count_on(c, at.col, c->first_col_owner, at.cols);
    default:
        return request->call->range ? length_for_some_vectors(request) : 0;
    }
}

// In single precision a long answer is rounded, so it is never compared with an exact length.
static bool is_long_enough(int length, const void *reply, bool single, double least)
{
    double answer = real_load(reply, 0, single);
    bool is_rounded = single && answer >= 1 / FLT_EPSILON;
    if (least > 0 && length >= least)
        return true;
    return !(is_rounded && fabs(answer - least) <= answer * FLT_EPSILON) &&
           length >= answer * (1 - is_rounded * FLT_EPSILON);
}

bool workspace_suffices(const FortranCall *call, const Request *request, void *routine,
                        Forward forward)
{
    FortranCall query = *call;
    // A query may write three entries, which the program's arrays need not have.
    double work[6] = {0}, rwork[3] = {0};
    int iwork[3] = {0};
    bool single = call_is_single(call);
    size_t real_size = single ? sizeof(float) : sizeof(double);
    query.work = work;
    query.rwork = rwork;
    query.iwork = iwork;
    query.lwork = query.lrwork = query.liwork = &QUERY;
    forward(routine, &query);
    if (*call->lwork > 0)
        memcpy(call->work, work, real_size * (call->type >= GRIDMUL_COMPLEX64 ? 2 : 1));
    if (call->rwork && (!call->lrwork || *call->lrwork > 0))
        memcpy(call->rwork, rwork, real_size);
    if (call->iwork && *call->liwork > 0)
        memcpy(call->iwork, iwork, sizeof *iwork);
    return *call->info == 0 && !request->is_refused &&
           is_long_enough(*call->lwork, work, single, (double)documented_length(request)) &&
           (!call->lrwork ||
            is_long_enough(*call->lrwork, rwork, single, call->routine == SYTRD)) &&
           (!call->liwork || *call->liwork >= iwork[0]);
}
