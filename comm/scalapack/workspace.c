#include "comm/scalapack/workspace.h"

#include <float.h>
#include <math.h>

#include "comm/scalapack/descriptors.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/element.h"

static const int QUERY = -1;

bool workspace_is_query(const FortranCall *call)
{
    return (call->lwork && *call->lwork == QUERY) ||
           (call->other_lwork && *call->other_lwork == QUERY);
}

// The rows or columns of the matrix on one process row or column, as ScaLAPACK's numroc.
static int64_t count_on(const gridmul_matrix *matrix, int me, int64_t first_owner, int owners)
{
    int64_t block = matrix->block_rows;
    return axis_count((Axis){0, matrix->rows, block, owners, me, first_owner * block, 0});
}

// What ScaLAPACK's source asks of the routine's first work array, or 0 where only its answer to a
// query tells. The routines with an "n" in their names answer with the best length instead.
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
        return 0;
    }
}

bool workspace_suffices(const FortranCall *call, const Request *request, void *routine,
                        Forward forward)
{
    FortranCall query = *call;
    // A work array of no length may have no first entry either.
    _Alignas(16) char unused[2][16];
    bool single = call->type == GRIDMUL_FLOAT32 || call->type == GRIDMUL_COMPLEX64;
    query.lwork = &QUERY;
    query.other_lwork = call->other_lwork ? &QUERY : NULL;
    query.work = *call->lwork > 0 ? call->work : unused[0];
    query.other_work = call->other_lwork && *call->other_lwork > 0 ? call->other_work : unused[1];
    forward(routine, &query);
    if (*call->info != 0 || request->is_refused)
        return false;
    // In single precision a long answer is rounded, so it is never compared with an exact length.
    double answer = real_load(query.work, 0, single), least = (double)documented_length(request);
    bool is_rounded = single && answer >= 1 / FLT_EPSILON;
    bool suffices = least > 0 && *call->lwork >= least;
    if (!(is_rounded && fabs(answer - least) <= answer * FLT_EPSILON))
        suffices |= *call->lwork >= answer * (1 - is_rounded * FLT_EPSILON);
    return suffices && (!call->other_lwork ||
                        *call->other_lwork >= (call->compz ? *(const int *)query.other_work : 1));
}
