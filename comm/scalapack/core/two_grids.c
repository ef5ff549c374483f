#include "comm/scalapack/core/two_grids.h"

#include "comm/ranks/collectives.h"

enum { ROWS, COLS, BLOCK_ROWS, BLOCK_COLS, ROW_OFFSET, COL_OFFSET, ROW_OWNER, COL_OWNER, FACTS };

// False unless some ranks know the facts, and all of those agree.
static bool take_facts(const int64_t most[2 * FACTS], gridmul_matrix *matrix, OtherGrid *grid)
{
    for (int fact = 0; fact < FACTS; fact++)
        if (most[fact] != -most[FACTS + fact])
            return false;
    *matrix = (gridmul_matrix){matrix->type,
                               matrix->rows,
                               matrix->cols,
                               most[BLOCK_ROWS],
                               most[BLOCK_COLS],
                               matrix->data,
                               matrix->ld,
                               most[ROW_OFFSET],
                               most[COL_OFFSET],
                               .first_row_owner = (int)most[ROW_OWNER],
                               .first_col_owner = (int)most[COL_OWNER]};
    *grid = (OtherGrid){.dims = {{(int)most[ROWS], 1}, {(int)most[COLS], (int)most[ROWS]}, NO_DIM}};
    return true;
}

bool two_grids_agree(const World *world, Request *request, OtherGrid grids[2])
{
    gridmul_matrix *matrices[] = {&request->a, &request->c};
    int64_t most[2][2 * FACTS];
    int mine[2], *pairs = world->scratch + 2 * (int64_t)world->size;
    for (int which = 0; which < 2; which++) {
        GridPlace at = request->own_grids[which];
        const gridmul_matrix *matrix = matrices[which];
        const int64_t facts[FACTS] = {at.rows,
                                      at.cols,
                                      matrix->block_rows,
                                      matrix->block_cols,
                                      matrix->row_offset,
                                      matrix->col_offset,
                                      matrix->first_row_owner,
                                      matrix->first_col_owner};
        for (int fact = 0; fact < FACTS; fact++) {
            most[which][fact] = at.rows > 0 ? facts[fact] : -INT64_MAX;
            most[which][FACTS + fact] = at.rows > 0 ? -facts[fact] : -INT64_MAX;
        }
        mine[which] = at.rows > 0 ? at.row + at.col * at.rows : -1;
    }
    all_reduce(most, 4 * FACTS, MPI_INT64_T, MPI_MAX, world->comm);
    all_gather(mine, sizeof mine, pairs, world->comm);
    for (int which = 0; which < 2; which++) {
        int *ranks = world->scratch + which * (int64_t)world->size, members = 0;
        for (int rank = 0; rank < world->size; rank++) {
            ranks[rank] = pairs[2 * rank + which];
            members += ranks[rank] >= 0;
        }
        if (!take_facts(most[which], matrices[which], &grids[which]) ||
            members != most[which][ROWS] * most[which][COLS])
            return false;
        grids[which].ranks = ranks;
    }
    request->arguments.grid_of_a = &grids[0];
    request->arguments.grid_of_c = &grids[1];
    return true;
}
