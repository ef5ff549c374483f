#include "app/job/task.h"

Task task_of(const Config *config)
{
    return (Task){config->matrix.operation,
                  {"NTC"[config->matrix.transa], "NTC"[config->matrix.transb],
                   "LR"[config->matrix.side], "LU"[config->matrix.uplo],
                   "NU"[config->matrix.diag]}};
}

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
    static const int OF_GEMM[OPERANDS][2] = {{SIZE_M, SIZE_K}, {SIZE_K, SIZE_N}, {SIZE_M, SIZE_N}};
    Tie tie = task_tie(task);
    if (operand == OPERAND_B && operation_is_rank_update(task_operation(task)))
        return NO_SIZE;
    // From the right, A and B change places in the product.
    if (task.letters.side == 'R' && operand != OPERAND_C)
        operand = OPERAND_B - operand;
    int size = OF_GEMM[operand][dimension];
    return size == tie.follower ? tie.leader : size;
}

bool task_scales(Task task, int size)
{
    return size != SIZE_N || !operation_factors(task_operation(task));
}

bool task_is_swapped(Task task, Operand operand)
{
    if (operand == OPERAND_A)
        return task.letters.transa != 'N' && !operation_is_in_place(task_operation(task));
    return operand == OPERAND_B && task.letters.transb != 'N';
}

Layout task_layout(Task task, const Grid *grid, Operand operand)
{
    const int64_t sizes[] = {grid->m, grid->n, grid->k, [NO_SIZE] = 0};
    Layout layout = operation_is_gemm(task_operation(task))
                        ? grid_layout(grid, operand)
                        : (Layout){distribution_cyclic(sizes[task_size_of(task, operand, 0)],
                                                       grid->m_cycle, grid->rows),
                                   distribution_cyclic(sizes[task_size_of(task, operand, 1)],
                                                       grid->n_cycle, grid->cols)};
    return task_is_swapped(task, operand) ? layout_transposed(layout) : layout;
}

Matrix task_matrix(Task task, Operand operand, const Matrix *stored)
{
    const MatrixOperation *operation = task_operation(task);
    Letters letters = task.letters;
    Matrix matrix = *stored;
    if (operation->takes & TAKES_UPLO &&
        operand == (operation_is_rank_update(operation) ? OPERAND_C : OPERAND_A))
        matrix = matrix_as(stored, letters.diag == 'U' ? FORM_UNIT : operation->form,
                           letters.uplo == 'L' ? LOWER : UPPER);
    if (operand != OPERAND_A || letters.transa == 'N')
        return matrix;
    return letters.transa == 'T' ? matrix_transposed(&matrix) : matrix_adjoint(&matrix);
}

double task_flops(Task task, ElementType type, const Grid *grid)
{
    return element_flops(type, 1, 1, 1) / 2 *
           task_operation(task)->flops((double)grid->m, (double)grid->n, (double)grid->k);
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

static double rank_terms(Task task, const Grid *grid, int64_t depth, int rank)
{
    const MatrixOperation *operation = task_operation(task);
    Letters letters = task.letters;
    Layout of_a = task_layout(task, grid, OPERAND_A), of_c = task_layout(task, grid, OPERAND_C);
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

double task_rank_flops(Task task, ElementType type, const Grid *grid, int64_t depth, int rank)
{
    return element_flops(type, 1, 1, 1) * rank_terms(task, grid, depth, rank);
}
