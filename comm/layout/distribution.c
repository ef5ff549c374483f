#include "comm/layout/distribution.h"

#include <assert.h>

#include "kernels/matrix/integers.h"

static int place_on(Side side, int rank)
{
    return rank / side.stride % side.size;
}

int dimension_owners(Dimension dimension)
{
    return dimension.fast.size * dimension.slow.size;
}

Dimension dimension_normal(Dimension dimension)
{
    Side *fast = &dimension.fast, *slow = &dimension.slow;
    if (fast->size == 1 || slow->size == 1 || slow->stride == fast->stride * fast->size) {
        *fast = (Side){fast->size * slow->size, fast->size > 1 ? fast->stride : slow->stride};
        *slow = NO_SIDE;
    }
    dimension.ranges = dimension.ranges.size > 1 ? dimension.ranges : NO_SIDE;
    if (fast->size == 1)
        return (Dimension){dimension.extent, {1, 0}, 0, dimension.ranges, NO_SIDE, NO_SIDE};
    if (dimension.cycle.shift > 0)
        dimension.cycle.shift %= dimension.cycle.block * dimension_owners(dimension);
    return dimension;
}

Axis dimension_axis(Dimension dimension, int rank)
{
    int range = place_on(dimension.ranges, rank);
    int64_t first = split_start(dimension.extent, dimension.ranges.size, range);
    return (Axis){first,
                  split_start(dimension.extent, dimension.ranges.size, range + 1) - first,
                  dimension.cycle.block,
                  dimension_owners(dimension),
                  place_on(dimension.fast, rank) +
                      dimension.fast.size * place_on(dimension.slow, rank),
                  dimension.cycle.shift,
                  dimension.excess};
}

Dimension dimension_within(Dimension dimension, Range range)
{
    assert(dimension.ranges.size == 1 || (range.first == 0 && range.end == dimension.extent));
    dimension.extent = range.end - range.first;
    dimension.cycle.shift += max64(0, range.first - dimension.excess);
    dimension.excess = max64(0, dimension.excess - range.first);
    return dimension_normal(dimension);
}

Distribution distribution_transposed(Distribution distribution)
{
    return (Distribution){distribution.cols, distribution.rows};
}

Part distribution_part(Distribution distribution, int rank)
{
    return (Part){dimension_axis(distribution.rows, rank), dimension_axis(distribution.cols, rank)};
}

static bool sides_match(Side first, Side second)
{
    return first.size == second.size && first.stride == second.stride;
}

static bool dimensions_match(Dimension first, Dimension second)
{
    first = dimension_normal(first);
    second = dimension_normal(second);
    return first.extent == second.extent && first.cycle.block == second.cycle.block &&
           first.cycle.shift == second.cycle.shift && first.excess == second.excess &&
           sides_match(first.ranges, second.ranges) && sides_match(first.fast, second.fast) &&
           sides_match(first.slow, second.slow);
}

bool distributions_match(Distribution first, Distribution second)
{
    return dimensions_match(first.rows, second.rows) && dimensions_match(first.cols, second.cols);
}

Distribution distribution_on_one_rank(int64_t rows, int64_t cols, int rank, int ranks)
{
    return (Distribution){{rows, {1, 0}, 0, NO_SIDE, NO_SIDE, NO_SIDE},
                          {cols, {1, rank}, cols, NO_SIDE, {ranks, 1}, NO_SIDE}};
}

Distribution distribution_of(const Layout *layout, Operand operand)
{
    Side rows = {layout->rows, layout->row_stride}, cols = {layout->cols, layout->col_stride};
    Side layers = {layout->layers, layout->layer_stride},
         k_side = operand == OPERAND_A ? cols : rows;
    Dimension m = {layout->m, layout->m_cycle, 0, NO_SIDE, rows, NO_SIDE};
    Dimension n = {layout->n, layout->n_cycle, 0, NO_SIDE, cols, NO_SIDE};
    if (operand == OPERAND_C) {
        (layout->deals_rows ? &m : &n)->slow = layers;
        return (Distribution){m, n};
    }
    Dimension k = {layout->k, layout->k_cycles[operand], 0, layers, k_side, NO_SIDE};
    if (layout->cyclic_layers)
        k = (Dimension){layout->k, layout->k_cycles[operand], 0, NO_SIDE, layers, k_side};
    return operand == OPERAND_A ? (Distribution){m, k} : (Distribution){k, n};
}

Distributed distributed_transposed(Distributed matrix)
{
    return (Distributed){distribution_transposed(matrix.where), view_transpose(matrix.view),
                         !matrix.transposed};
}

Distributed distributed_block(Distributed matrix, int rank, Range rows, Range cols)
{
    Part part = distribution_part(matrix.where, rank);
    int64_t row = axis_count_below(part.rows, rows.first),
            col = axis_count_below(part.cols, cols.first);
    matrix.view = view_block(matrix.view, row, col, axis_count_below(part.rows, rows.end) - row,
                             axis_count_below(part.cols, cols.end) - col);
    matrix.where = (Distribution){dimension_within(matrix.where.rows, rows),
                                  dimension_within(matrix.where.cols, cols)};
    return matrix;
}
