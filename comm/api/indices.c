// Local sizes and index maps.
#include "comm/api/arguments.h"

static bool take_array(gridmul_context *context, const gridmul_matrix *matrix, bool has_results,
                       Layout *array)
{
    status_clear(&context->status);
    return arguments_array(context, "the matrix", matrix, array) &&
           (has_results ||
            status_fail(&context->status, EXIT_INPUT, "a pointer for a result is NULL"));
}

static int refuse_index(gridmul_context *context, long long row, long long col)
{
    status_set(&context->status, EXIT_INPUT, "there is no entry (%lld, %lld)", row, col);
    return context->status.code;
}

int gridmul_local_size(gridmul_context *context, const gridmul_matrix *matrix, int64_t *rows,
                       int64_t *cols)
{
    Layout array;
    if (!context || !take_array(context, matrix, rows && cols, &array))
        return GRIDMUL_BAD_ARGUMENT;
    Part part = layout_part(&array, context->world.rank);
    *rows = axis_count(part.rows);
    *cols = axis_count(part.cols);
    return GRIDMUL_SUCCESS;
}

int gridmul_global_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t local_row,
                         int64_t local_col, int64_t *row, int64_t *col)
{
    Layout array;
    if (!context || !take_array(context, matrix, row && col, &array))
        return GRIDMUL_BAD_ARGUMENT;
    Part part = layout_part(&array, context->world.rank);
    if (local_row < 0 || local_row >= axis_count(part.rows) || local_col < 0 ||
        local_col >= axis_count(part.cols))
        return refuse_index(context, local_row, local_col);
    *row = axis_global(part.rows, local_row);
    *col = axis_global(part.cols, local_col);
    return GRIDMUL_SUCCESS;
}

// What holding `index` adds to a rank's number.
static int rank_term(Distribution distribution, int64_t index)
{
    for (int first = 0;; first += distribution.ranges.stride) {
        int owner = axis_owner(distribution_axis(&distribution, first), index);
        if (owner >= 0)
            return first + owner % distribution.fast.size * distribution.fast.stride +
                   owner / distribution.fast.size * distribution.slow.stride;
    }
}

int gridmul_local_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t row,
                        int64_t col, int *rank, int64_t *local_row, int64_t *local_col)
{
    Layout array;
    if (!context || !take_array(context, matrix, rank && local_row && local_col, &array))
        return GRIDMUL_BAD_ARGUMENT;
    if (row < 0 || row >= array.rows.extent || col < 0 || col >= array.cols.extent)
        return refuse_index(context, row, col);
    *rank = rank_term(array.rows, row) + rank_term(array.cols, col);
    Part part = layout_part(&array, *rank);
    *local_row = axis_count_below(part.rows, row);
    *local_col = axis_count_below(part.cols, col);
    return GRIDMUL_SUCCESS;
}
