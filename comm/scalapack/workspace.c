#include "comm/scalapack/workspace.h"

#include "kernels/matrix/axis.h"
#include "kernels/matrix/element.h"

static const int QUERY = -1;

bool workspace_is_query(const FortranCall *call)
{
    return (call->lwork && *call->lwork == QUERY) ||
           (call->other_lwork && *call->other_lwork == QUERY);
}

// The routines with an "n" in their names answer with the best length, and accept this one.
static int64_t least_for_panel(const Request *request)
{
    const gridmul_matrix *c = &request->c;
    int64_t block = c->block_rows,
            first_owner = request->routine == ROUTINE_SYNGST || request->routine == ROUTINE_HENGST
                              ? 0
                              : (c->first_row_owner + c->row_offset / block);
    int me = request->routine == ROUTINE_SYNGST || request->routine == ROUTINE_HENGST
                 ? 0
                 : request->grid.row;
    int64_t rows =
        axis_count((Axis){0, c->rows, block, request->grid.rows, me, first_owner * block, 0});
    return max64(rows + 1, 3) * block;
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
    double answer = real_load(query.work, 0, single);
    switch (call->routine) {
    case ROUTINE_SYNGST:
    case ROUTINE_HENGST:
    case ROUTINE_SYNTRD:
    case ROUTINE_HENTRD:
        return *call->lwork >= least_for_panel(request) &&
               (!call->other_lwork || *call->other_lwork > 0);
    default:
        return *call->lwork >= answer &&
               (!call->other_lwork || *call->other_lwork >= *(const int *)query.other_work);
    }
}
