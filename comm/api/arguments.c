#include "comm/api/arguments.h"

#include <string.h>

#include "kernels/matrix/integers.h"

// One dimension of a gridmul_matrix.
typedef struct {
    const char *noun;
    int64_t extent, offset, block, first_block;
    int first_owner;
    bool layered;
    GridDim layers;
} Given;

static bool is_size(int64_t value)
{
    return value >= 0 && value <= LARGEST_SIZE;
}

static bool take_distribution(gridmul_context *context, const char *name, Given given, GridDim fast,
                              GridDim slow, Distribution *distribution)
{
    Status *status = &context->status;
    int owners = fast.size * slow.size;
    if (!is_size(given.extent) || !is_size(given.offset))
        return status_fail(status, EXIT_INPUT,
                           "%s has %lld %ss from offset %lld; expected 0 to 2^50", name,
                           (long long)given.extent, given.noun, (long long)given.offset);
    if (given.block < 1 || given.first_block < 0)
        return status_fail(status, EXIT_INPUT, "%s has a block of %lld %ss; expected 1 or more",
                           name, (long long)(given.block < 1 ? given.block : given.first_block),
                           given.noun);
    if (given.first_owner < 0 || given.first_owner >= owners)
        return status_fail(status, EXIT_INPUT, "%s has first_%s_owner %d; expected 0 to %d", name,
                           given.noun, given.first_owner, owners - 1);
    if (given.layered && (given.offset || given.first_block || given.first_owner))
        return status_fail(status, EXIT_INPUT,
                           "%s has layered %ss, which take no offset, first block or first owner",
                           name, given.noun);
    // A block longer than this would place no index differently, and its multiples could overflow.
    int64_t longest = max64(given.offset + given.extent, ((int64_t)1 << 60) / owners);
    int64_t block = min64(given.block, longest);
    int64_t first = given.first_block ? min64(given.first_block, longest) : block;
    *distribution = distribution_normal(
        (Distribution){given.offset + given.extent,
                       {block, given.first_owner * block + max64(0, block - first)},
                       max64(0, first - block),
                       given.layered ? given.layers : NO_DIM,
                       fast,
                       .slow = slow});
    return true;
}

static bool take_array(gridmul_context *context, const GridDim *grid, const char *name,
                       const gridmul_matrix *matrix, Layout *array)
{
    enum { LAYERED = GRIDMUL_LAYERED_ROWS | GRIDMUL_LAYERED_COLS };
    if (!matrix)
        return status_fail(&context->status, EXIT_INPUT, "%s is NULL", name);
    int dealing = matrix->dealing;
    if ((unsigned)matrix->type >= ELEMENT_TYPES)
        return status_fail(&context->status, EXIT_INPUT, "%s has the unknown type %d", name,
                           (int)matrix->type);
    if (dealing & ~(LAYERED | GRIDMUL_SWAPPED) || (dealing & LAYERED) == LAYERED)
        return status_fail(&context->status, EXIT_INPUT,
                           "%s has the unknown dealing %d; start the struct as zeros", name,
                           dealing);
    GridDim dims[2][2] = {{grid[0], NO_DIM}, {grid[1], dealing & LAYERED ? NO_DIM : grid[2]}};
    const GridDim *down = dims[dealing & GRIDMUL_SWAPPED],
                  *across = dims[!(dealing & GRIDMUL_SWAPPED)];
    Given rows = {"row",
                  matrix->rows,
                  matrix->row_offset,
                  matrix->block_rows,
                  matrix->first_block_rows,
                  matrix->first_row_owner,
                  dealing & GRIDMUL_LAYERED_ROWS,
                  grid[2]};
    Given cols = {"col",
                  matrix->cols,
                  matrix->col_offset,
                  matrix->block_cols,
                  matrix->first_block_cols,
                  matrix->first_col_owner,
                  dealing & GRIDMUL_LAYERED_COLS,
                  grid[2]};
    return take_distribution(context, name, rows, down[0], down[1], &array->rows) &&
           take_distribution(context, name, cols, across[0], across[1], &array->cols);
}

bool arguments_array(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                     Layout *array)
{
    return take_array(context, context->dims, name, matrix, array);
}

int64_t arguments_local_offset(gridmul_context *context, const gridmul_matrix *matrix, bool of_cols)
{
    Layout array;
    if (!arguments_array(context, "", matrix, &array))
        return 0;
    return axis_count_below(
        distribution_axis(of_cols ? &array.cols : &array.rows, context->world.rank),
        of_cols ? matrix->col_offset : matrix->row_offset);
}

bool arguments_matrix(gridmul_context *context, const OtherGrid *grid, const char *name, char op,
                      const gridmul_matrix *matrix, bool is_read, Matrix *result)
{
    int rank = context->world.rank;
    Matrix array = {.ranks = grid ? grid->ranks : NULL};
    if (!op || !strchr("NTCntc", op))
        return status_fail(&context->status, EXIT_INPUT,
                           "the op of %s has character code %d; expected 'N', 'T' or 'C'", name,
                           op);
    if (!take_array(context, grid ? grid->dims : context->dims, name, matrix, &array.layout))
        return false;
    array.part = matrix_part(&array, rank);
    int64_t rows = axis_count(array.part.rows), cols = axis_count(array.part.cols);
    bool has_entries = is_read && !context->is_imagined &&
                       rows > axis_count_below(array.part.rows, matrix->row_offset) &&
                       cols > axis_count_below(array.part.cols, matrix->col_offset);
    if (has_entries && !matrix->data)
        return status_fail(&context->status, EXIT_INPUT, "%s has no data on rank %d", name, rank);
    if (has_entries && (matrix->ld < rows || (double)matrix->ld * (double)cols > 0x1p58))
        return status_fail(&context->status, EXIT_INPUT,
                           "%s has ld %lld on rank %d, which holds %lld of its rows", name,
                           (long long)matrix->ld, rank, (long long)rows);
    // With strides of 0, no address is worked out for entries that are not there.
    array.view = (View){
        matrix->data, rows, cols, has_entries, has_entries * matrix->ld, (ElementType)matrix->type,
        false};
    if (matrix->row_offset > 0 || matrix->col_offset > 0)
        array = matrix_block(&array, rank, (Range){matrix->row_offset, array.layout.rows.extent},
                             (Range){matrix->col_offset, array.layout.cols.extent});
    array.view.row_stride = 1;
    array.view.col_stride = max64(1, array.view.col_stride);
    array.view.conjugate = (op == 'C' || op == 'c') && ELEMENTS[array.view.type].reals == 2;
    *result = op == 'N' || op == 'n' ? array : matrix_transposed(&array);
    return true;
}
