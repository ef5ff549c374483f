#include "comm/factor/borrow.h"

#include <math.h>
#include <string.h>

// Blocks this long leave ranks idle once the trailing matrix has only a few of them.
static bool is_too_coarse(const Distribution *distribution)
{
    enum { LONG_BLOCK = 256, FEWEST_ROUNDS = 4 };
    int64_t block = distribution->cycle.block;
    return block > LONG_BLOCK && distribution->extent > LONG_BLOCK &&
           block * distribution->fast.size > distribution->extent / FEWEST_ROUNDS;
}

static bool works_in_place(const Executor *executor, const Matrix *matrix)
{
    const Layout *layout = &matrix->layout;
    bool copy_fits = executor_has_room_to_copy(executor, matrix);
    return distribution_is_cyclic(&layout->rows) && distribution_is_cyclic(&layout->cols) &&
           !(copy_fits && (is_too_coarse(&layout->rows) || is_too_coarse(&layout->cols)));
}

static Matrix copy_in(Executor *executor, const Matrix *matrix, Layout layout)
{
    if (executor->prediction)
        executor->prediction->moves_result = true;
    Matrix copy = executor_matrix(executor, matrix, layout);
    executor_move(executor, &copy, 0, 1, matrix);
    return copy;
}

Matrix borrow_cyclic(Executor *executor, const Matrix *matrix)
{
    return works_in_place(executor, matrix)
               ? *matrix
               : copy_in(
                     executor, matrix,
                     executor_cyclic_layout(executor, matrix_rows(matrix), matrix_cols(matrix)));
}

// Finds a grid whose first dimension lies within nodes, and is as long as it can be up to
// `longest`. False on one node, on slow links, and when that grid would be far from square.
static bool find_grid_in_nodes(const Executor *executor, double longest, GridDim dims[2])
{
    const Machine *machine = executor->planner.problem.machine;
    int ranks = machine->ranks;
    if (machine->ranks_per_node == ranks || executor->world->slow_links ||
        machine->between_nodes.bandwidth < SLOW_BYTES_PER_SECOND)
        return false;
    for (int size = (int)longest; size > 1 && 4 * size * size >= ranks; size--) {
        if (ranks % size != 0 || machine->ranks_per_node % size != 0)
            continue;
        const GridDim grids[2][2] = {{{size, 1}, {ranks / size, size}},
                                     {{size, ranks / size}, {ranks / size, 1}}};
        for (int index = 0; index < 2; index++)
            if (ranks_together(machine, grids[index][0]) == size) {
                memcpy(dims, grids[index], sizeof grids[index]);
                return true;
            }
    }
    return false;
}

Matrix borrow_for_pivoting(Executor *executor, const Matrix *matrix)
{
    // An agreement between nodes takes about this many of a link's latencies longer than one within
    // a node, and moving the matrix there and back as long as sending it this many times.
    const double latencies = 4, sendings = 4;
    const Machine *machine = executor->planner.problem.machine;
    const Link *link = &machine->between_nodes;
    GridDim down = matrix->layout.rows.fast, dims[2];
    int64_t rows = matrix_rows(matrix), cols = matrix_cols(matrix);
    double node_bytes_for_a_pivot = (double)(max64(rows, cols) * ELEMENTS[matrix->view.type].size) *
                                    machine->ranks_per_node / machine->ranks;
    if (ranks_together(machine, down) == down.size || rows > 2 * cols ||
        sendings * node_bytes_for_a_pivot / link->bandwidth > latencies * link->latency ||
        !executor_has_room_to_copy(executor, matrix) ||
        !find_grid_in_nodes(executor, sqrt(machine->ranks), dims))
        return borrow_cyclic(executor, matrix);
    return copy_in(executor, matrix, layout_cyclic(rows, cols, 64, dims[0], dims[1]));
}

Layout layout_with_rows_in_nodes(const Executor *executor, int64_t order)
{
    GridDim dims[2];
    return find_grid_in_nodes(executor, 2 * sqrt(executor->world->size), dims)
               ? layout_cyclic(order, order, SCRATCH_BLOCK, dims[1], dims[0])
               : executor_cyclic_layout(executor, order, order);
}

void borrow_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix)
{
    if (!layouts_match(&borrowed->layout, &matrix->layout))
        executor_move(executor, matrix, 0, 1, borrowed);
}
