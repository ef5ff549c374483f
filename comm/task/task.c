// The shapes, layouts and flops of a task.
#include "comm/task/task.h"

#include <math.h>

#include "comm/summa/verify.h"

const MatrixOperation MATRIX_OPERATIONS[] = {{"gemm", GEMM, GEMM, false, false},
                                             {"syrk", SYRK, SYRK, false, false},
                                             {"herk", HERK, HERK, false, false},
                                             {"symm", SYMM, SYMM, false, false},
                                             {"hemm", HEMM, HEMM, false, false},
                                             {"trmm", TRMM, TRMM, false, false},
                                             {"trsm", TRSM, TRSM, .solves = true},
                                             {"cholesky", POTRS, POTRF, .solves = true},
                                             {"lu", GETRS, GETRF, .solves = true, .pivots = true}};

Tie task_tie(Task task)
{
    if (operation_is_gemm(task_operation(task)))
        return (Tie){SIZE_K, SIZE_K};
    if (operation_is_rank_update(task_operation(task)))
        return (Tie){SIZE_N, SIZE_M};
    return (Tie){task.letters.side == 'L' ? SIZE_M : SIZE_N, SIZE_K};
}

int task_size_of(Task task, Operand operand, int dimension)
{
    return routine_size_of(task_operation(task)->result, task.letters.side, operand, dimension);
}

bool task_scales(Task task, int size)
{
    return size != SIZE_N || !operation_factors(task_operation(task));
}

// Whether the operand's rows go to the process columns, so that op(operand) lies as SUMMA needs it.
static bool task_is_swapped(Task task, Operand operand)
{
    if (operand == OPERAND_A)
        return task.letters.transa != 'N' && !operation_is_in_place(task_operation(task));
    return operand == OPERAND_B && task.letters.transb != 'N';
}

Layout task_layout(const TaskPlan *plan, Operand operand)
{
    Task task = plan->task;
    const Grid *grid = &plan->summa.grid;
    const int64_t sizes[] = {grid->m, grid->n, grid->k, [NO_SIZE] = 0};
    Layout layout = operation_is_gemm(task_operation(task))
                        ? grid_layout(grid, operand)
                        : (Layout){distribution_cyclic(sizes[task_size_of(task, operand, 0)],
                                                       grid->m_cycle, grid->rows),
                                   distribution_cyclic(sizes[task_size_of(task, operand, 1)],
                                                       grid->n_cycle, grid->cols)};
    return task_is_swapped(task, operand) ? layout_transposed(layout) : layout;
}

gridmul_matrix task_matrix(const TaskPlan *plan, Operand operand)
{
    Layout stored = task_layout(plan, operand);
    bool swapped = task_is_swapped(plan->task, operand),
         k_is_rows = (operand == OPERAND_B) != swapped;
    bool splits_k = operand != OPERAND_C && operation_is_gemm(task_operation(plan->task));
    int layered = k_is_rows ? GRIDMUL_LAYERED_ROWS : GRIDMUL_LAYERED_COLS;
    return (gridmul_matrix){(gridmul_type)plan->summa.type,
                            stored.rows.extent,
                            stored.cols.extent,
                            stored.rows.cycle.block,
                            stored.cols.cycle.block,
                            .dealing = (swapped ? GRIDMUL_SWAPPED : 0) | (splits_k ? layered : 0)};
}

double task_flops(const TaskPlan *plan)
{
    const MatrixOperation *operation = task_operation(plan->task);
    const Grid *grid = &plan->summa.grid;
    double flops = routine_flops(operation->result, 'L', (int64_t[]){grid->m, grid->n, grid->k});
    if (operation_factors(operation))
        flops += routine_flops(operation->factor, 'L', (int64_t[]){grid->k, grid->k, grid->k});
    return plan->summa.idle ? 0 : element_flops(plan->summa.type, 1, 1, 1) / 2 * flops;
}

double task_checking_bytes(const TaskPlan *plan)
{
    const Grid *grid = &plan->summa.grid;
    int64_t sides = plan->task.letters.side == 'L' ? grid->n : grid->m;
    return (double)(task_operation(plan->task)->solves
                        ? residual_bytes(plan->summa.type, grid->k, sides)
                        : verify_bytes(plan->summa.type, grid->m, grid->n, grid->k));
}

static double count_in(Axis axis, Range range)
{
    return (double)range_length(axis_local_range(axis, range));
}

// A part's entries in a triangle, from this row and column on.
static double entries_from(Part part, int64_t side, int64_t first)
{
    Range rest = {first, part.rows.extent};
    double entries = 0;
    if (side == WHOLE)
        return count_in(part.rows, rest) * count_in(part.cols, rest);
    for (int64_t col = axis_count_below(part.cols, first); col < axis_count(part.cols); col++)
        entries += count_in(
            part.rows,
            range_common(triangle_rows((Triangle){side, 0}, axis_global(part.cols, col)), rest));
    return entries;
}

// The multiply-adds with which a triangle's steps, from one end or the other, update a part's rows.
static double triangle_terms(Part part, bool forward, int64_t depth)
{
    int64_t order = part.rows.extent;
    double rows = 0;
    for (int64_t end = depth; end < order; end += depth)
        rows += count_in(part.rows, forward ? (Range){end, order} : (Range){0, order - end});
    return rows * (double)depth * (double)axis_count(part.cols);
}

static double rank_terms(const TaskPlan *plan, int rank)
{
    const MatrixOperation *operation = task_operation(plan->task);
    const Grid *grid = &plan->summa.grid;
    Letters letters = plan->task.letters;
    Position at = grid_position(grid, rank);
    int64_t depth = plan->summa.panel;
    if (operation_is_gemm(operation))
        return (double)axis_count(grid_m_axis(grid, at)) *
               (double)axis_count(grid_n_axis(grid, at)) *
               (double)grid_k_axis(grid, OPERAND_A, at).extent;
    Layout of_a = task_layout(plan, OPERAND_A), of_c = task_layout(plan, OPERAND_C);
    Part a = layout_part(&of_a, rank), c = layout_part(&of_c, rank);
    int64_t side = letters.uplo == 'L' ? LOWER : UPPER;
    double entries = (double)axis_count(c.rows) * (double)axis_count(c.cols);
    if (operation_is_rank_update(operation))
        return entries_from(c, side, 0) * (double)grid->k;
    if (!operation_is_in_place(operation))
        return entries * (double)grid->k;
    if (operation_factors(operation)) {
        double terms = triangle_terms(c, true, depth) + triangle_terms(c, false, depth);
        for (int64_t end = depth; end < grid->k; end += depth)
            terms += (double)depth * entries_from(a, operation->pivots ? WHOLE : side, end);
        return terms;
    }
    bool left = letters.side == 'L', lower = (side == LOWER) == (letters.transa == 'N');
    Part along = left ? c : part_transposed(c);
    return operation->solves ? triangle_terms(along, lower == left, depth)
                             : triangle_terms(along, lower == left, 1) + entries / 2;
}

double task_rank_flops(const TaskPlan *plan, int rank)
{
    if (plan->summa.idle || plan->moves_work)
        return plan->summa.idle ? 0 : NAN;
    return element_flops(plan->summa.type, 1, 1, 1) * rank_terms(plan, rank);
}
