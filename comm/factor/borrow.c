#include "comm/factor/borrow.h"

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

Matrix borrow_cyclic(Executor *executor, const Matrix *matrix)
{
    enum { BLOCK = 32 };
    const GridDim *dims = executor->planner.problem.dims;
    if (works_in_place(executor, matrix))
        return *matrix;
    if (executor->prediction)
        executor->prediction->moves_result = true;
    GridDim across = {dims[1].size * dims[2].size, dims[1].stride};
    Matrix copy = executor_matrix(executor, matrix,
                                  (Layout){distribution_normal(distribution_cyclic(
                                               matrix_rows(matrix), (Cycle){BLOCK, 0}, dims[0])),
                                           distribution_normal(distribution_cyclic(
                                               matrix_cols(matrix), (Cycle){BLOCK, 0}, across))});
    executor_move(executor, &copy, 0, 1, matrix);
    return copy;
}

void borrow_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix)
{
    if (!layouts_match(&borrowed->layout, &matrix->layout))
        executor_move(executor, matrix, 0, 1, borrowed);
}
