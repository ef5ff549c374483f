#include "comm/api/arguments.h"

#include <string.h>

#include "kernels/matrix/integers.h"

#define LARGEST_SIZE ((int64_t)1 << 50)

// One dimension of a gridmul_matrix.
typedef struct {
    const char *noun;
    int64_t extent, offset, block, first_block;
    int first_owner;
    bool layered;
} Given;

static bool is_size(int64_t value)
{
    return value >= 0 && value <= LARGEST_SIZE;
}

static bool take_dimension(gridmul_context *context, const char *name, Given given, Side fast,
                           Side slow, Dimension *dimension)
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
    // No longer block deals differently, and its multiples could overflow.
    int64_t longest = max64(given.offset + given.extent, ((int64_t)1 << 60) / owners);
    int64_t block = min64(given.block, longest);
    int64_t first = given.first_block ? min64(given.first_block, longest) : block;
    *dimension =
        dimension_normal((Dimension){given.offset + given.extent,
                                     {block, given.first_owner * block + max64(0, block - first)},
                                     max64(0, first - block),
                                     given.layered ? context->grid[2] : NO_SIDE,
                                     fast,
                                     slow});
    return true;
}

bool arguments_array(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                     Distribution *array)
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
    Side sides[2][2] = {{context->grid[0], NO_SIDE},
                        {context->grid[1], dealing & LAYERED ? NO_SIDE : context->grid[2]}};
    const Side *down = sides[dealing & GRIDMUL_SWAPPED],
               *across = sides[!(dealing & GRIDMUL_SWAPPED)];
    Given rows = {"row",
                  matrix->rows,
                  matrix->row_offset,
                  matrix->block_rows,
                  matrix->first_block_rows,
                  matrix->first_row_owner,
                  dealing & GRIDMUL_LAYERED_ROWS};
    Given cols = {"col",
                  matrix->cols,
                  matrix->col_offset,
                  matrix->block_cols,
                  matrix->first_block_cols,
                  matrix->first_col_owner,
                  dealing & GRIDMUL_LAYERED_COLS};
    return take_dimension(context, name, rows, down[0], down[1], &array->rows) &&
           take_dimension(context, name, cols, across[0], across[1], &array->cols);
}

bool arguments_matrix(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                      bool is_read, Distributed *result)
{
    int rank = context->world.rank;
    Distributed array = {0};
    if (!arguments_array(context, name, matrix, &array.where))
        return false;
    Part part = distribution_part(array.where, rank);
    array.view = (View){matrix->data,
                        axis_count(part.rows),
                        axis_count(part.cols),
                        1,
                        max64(matrix->ld, 1),
                        (ElementType)matrix->type,
                        false};
    bool has_entries = is_read &&
                       array.view.rows > axis_count_below(part.rows, matrix->row_offset) &&
                       array.view.cols > axis_count_below(part.cols, matrix->col_offset);
    if (has_entries && !matrix->data)
        return status_fail(&context->status, EXIT_INPUT, "%s has no data on rank %d", name, rank);
    if (has_entries &&
        (matrix->ld < array.view.rows || (double)matrix->ld * (double)array.view.cols > 0x1p58))
        return status_fail(&context->status, EXIT_INPUT,
                           "%s has ld %lld on rank %d, which holds %lld of its rows", name,
                           (long long)matrix->ld, rank, (long long)array.view.rows);
    // No address is worked out for entries that are not there.
    array.view.col_stride *= has_entries;
    array.view.row_stride = has_entries;
    *result = distributed_block(array, rank, (Range){matrix->row_offset, array.where.rows.extent},
                                (Range){matrix->col_offset, array.where.cols.extent});
    result->view.row_stride = 1;
    result->view.col_stride = max64(1, result->view.col_stride);
    return true;
}

static bool take_operand(gridmul_context *context, const char *name, char op,
                         const gridmul_matrix *matrix, bool is_read, Distributed *result)
{
    if (!op || !strchr("NTCntc", op))
        return status_fail(&context->status, EXIT_INPUT,
                           "the op of %s has character code %d; expected 'N', 'T' or 'C'", name,
                           op);
    if (!arguments_matrix(context, name, matrix, is_read, result))
        return false;
    if (op != 'N' && op != 'n')
        *result = distributed_transposed(*result);
    result->view.conjugate = (op == 'C' || op == 'c') && ELEMENTS[result->view.type].reals == 2;
    return true;
}

bool arguments_call(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c, Call *call)
{
    Status *status = &context->status;
    Distributed *of = call->of;
    if (!alpha || !beta)
        return status_fail(status, EXIT_INPUT, "%s is NULL", alpha ? "beta" : "alpha");
    if (!arguments_matrix(context, "C", c, true, &of[OPERAND_C]))
        return false;
    call->type = (ElementType)c->type;
    call->alpha = element_load(call->type, alpha);
    call->beta = element_load(call->type, beta);
    bool are_read = call->alpha != 0 && c->rows > 0 && c->cols > 0;
    if (!take_operand(context, "A", transa, a, are_read, &of[OPERAND_A]) ||
        !take_operand(context, "B", transb, b, are_read, &of[OPERAND_B]))
        return false;
    if (a->type != c->type || b->type != c->type)
        return status_fail(status, EXIT_INPUT,
                           "A, B and C must have one type, but have %s, %s and %s",
                           ELEMENTS[a->type].name, ELEMENTS[b->type].name, ELEMENTS[c->type].name);
    long long a_rows = of[OPERAND_A].where.rows.extent, a_cols = of[OPERAND_A].where.cols.extent;
    long long b_rows = of[OPERAND_B].where.rows.extent, b_cols = of[OPERAND_B].where.cols.extent;
    return (a_rows == c->rows && b_cols == c->cols && a_cols == b_rows) ||
           status_fail(
               status, EXIT_INPUT,
               "shapes do not conform: op(A) is %lld x %lld, op(B) %lld x %lld and C %lld x %lld",
               a_rows, a_cols, b_rows, b_cols, (long long)c->rows, (long long)c->cols);
}

uint64_t arguments_matrix_key(uint64_t key, const Distributed *matrix)
{
    uint64_t kind = 4U * matrix->view.type + 2U * matrix->transposed + matrix->view.conjugate;
    return key_mix(key_of_bytes(key, &matrix->where, sizeof matrix->where), kind);
}

uint64_t arguments_plan_key(const gridmul_context *context, const Call *call)
{
    uint64_t key = key_of_bytes(call->beta == 0, &context->options, sizeof context->options);
    for (int operand = 0; operand < OPERANDS; operand++)
        key = arguments_matrix_key(key, &call->of[operand]);
    return key;
}

uint64_t arguments_call_key(const gridmul_context *context, const Call *call)
{
    // Adding 0 turns -0 into 0.
    double scalars[] = {creal(call->alpha) + 0, cimag(call->alpha) + 0, creal(call->beta) + 0,
                        cimag(call->beta) + 0};
    return key_of_bytes(arguments_plan_key(context, call), scalars, sizeof scalars);
}
