// Local sizes and index maps.
#include "comm/api/arguments.h"

static bool take_array(gridmul_context *context, const gridmul_matrix *matrix, bool has_results,
                       Distribution *array)
{
    status_clear(&context->status);
    return arguments_array(context, "the matrix", matrix, array) &&
           (has_results ||
            status_fail(&context->status, EXIT_INPUT, "a pointer for a result is NULL"));
}

static int refuse_index(gridmul_context *context, int64_t row, int64_t col)
{
    status_set(&context->status, EXIT_INPUT, "there is no entry (%lld, %lld)", (long long)row,
               (long long)col);
    return context->status.code;
}

int gridmul_local_size(gridmul_context *context, const gridmul_matrix *matrix, int64_t *rows,
                       int64_t *cols)
{
    Distribution array;
    if (!context || !take_array(context, matrix, rows && cols, &array))
        return GRIDMUL_BAD_ARGUMENT;
    Part part = distribution_part(array, context->world.rank);
    *rows = axis_count(part.rows);
    *cols = axis_count(part.cols);
    return GRIDMUL_SUCCESS;
}

int gridmul_global_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t local_row,
                         int64_t local_col, int64_t *row, int64_t *col)
{
    Distribution array;
    if (!context || !take_array(context, matrix, row && col, &array))
        return GRIDMUL_BAD_ARGUMENT;
    Part part = distribution_part(array, context->world.rank);
    if (local_row < 0 || local_row >= axis_count(part.rows) || local_col < 0 ||
        local_col >= axis_count(part.cols))
        return refuse_index(context, local_row, local_col);
    *row = axis_global(part.rows, local_row);
    *col = axis_global(part.cols, local_col);
    return GRIDMUL_SUCCESS;
}

// What holding `index` adds to a rank's number.
static int rank_term(Dimension dimension, int64_t index)
{
    for (int first = 0;; first += dimension.ranges.stride) {
        int owner = axis_owner(dimension_axis(dimension, first), index);
        if (owner >= 0)
            return first + owner % dimension.fast.size * dimension.fast.stride +
                   owner / dimension.fast.size * dimension.slow.stride;
    }
}

int gridmul_local_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t row,
                        int64_t col, int *rank, int64_t *local_row, int64_t *local_col)
{
    Distribution array;
    if (!context || !take_array(context, matrix, rank && local_row && local_col, &array))
        return GRIDMUL_BAD_ARGUMENT;
    if (row < 0 || row >= array.rows.extent || col < 0 || col >= array.cols.extent)
        return refuse_index(context, row, col);
    *rank = rank_term(array.rows, row) + rank_term(array.cols, col);
    Part part = distribution_part(array, *rank);
    *local_row = axis_count_below(part.rows, row);
    *local_col = axis_count_below(part.cols, col);
    return GRIDMUL_SUCCESS;
}
