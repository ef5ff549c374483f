#include "comm/scalapack/descriptors.h"

#include <ctype.h>

#include "comm/scalapack/rules.h"
#include "kernels/matrix/axis.h"

// A sub-matrix, as ScaLAPACK takes one. Its indices start at 1.
typedef struct {
    void *data;
    const int *row, *col, *descriptor;
} Argument;

static Argument argument_of(const Request *request, int index)
{
    const FortranCall *call = request->call;
    if (request->omits[index])
        return (Argument){0};
    return (Argument[]){{call->a, call->ia, call->ja, call->desca},
                        {call->b, call->ib, call->jb, call->descb},
                        {call->c, call->ic, call->jc, call->descc}}[index];
}

static gridmul_matrix *matrix_of(Request *request, int index)
{
    return (gridmul_matrix *[]){&request->a, &request->b, &request->c}[index];
}

static bool describe(Argument argument, gridmul_type type, gridmul_matrix *matrix)
{
    const int *entries = argument.descriptor;
    int64_t rows = matrix->rows, cols = matrix->cols;
    if (entries[DESCRIPTOR_KIND] != NINE_ENTRIES && entries[DESCRIPTOR_KIND] != ELEVEN_ENTRIES)
        return false;
    // The longer kind has the first block's sizes before the others'.
    const int *first = entries + DESCRIPTOR_BLOCKS,
              *rest = first + (entries[DESCRIPTOR_KIND] == ELEVEN_ENTRIES ? 2 : 0);
    *matrix = (gridmul_matrix){type,
                               rows,
                               cols,
                               rest[0],
                               rest[1],
                               argument.data,
                               rest[4],
                               *argument.row - 1LL,
                               *argument.col - 1LL,
                               first[0],
                               first[1],
                               rest[2],
                               rest[3],
                               0};
    bool is_empty = rows == 0 || cols == 0;
    return rows >= 0 && cols >= 0 && entries[DESCRIPTOR_ROWS] >= 0 &&
           entries[DESCRIPTOR_COLS] >= 0 && matrix->row_offset >= 0 && matrix->col_offset >= 0 &&
           first[0] > 0 && first[1] > 0 && rest[0] > 0 && rest[1] > 0 && rest[2] >= 0 &&
           rest[3] >= 0 &&
           (is_empty || (matrix->row_offset + rows <= entries[DESCRIPTOR_ROWS] &&
                         matrix->col_offset + cols <= entries[DESCRIPTOR_COLS]));
}

static char letter_of(const char *option)
{
    return option ? (char)toupper((unsigned char)*option) : '\0';
}

// The stored matrices have the shapes that the routine's description gives op(A), op(B) and C.
static void set_shapes(Request *request, const int64_t sizes[SIZE_COUNT + 1])
{
    const Arguments *given = &request->arguments;
    for (int operand = 0; operand < OPERANDS; operand++) {
        char op = (char)(operand == OPERAND_B && given->transb ? given->transb : given->transa);
        bool turns = operand != OPERAND_C && op && op != 'N' && !given->side;
        matrix_of(request, operand)->rows =
            sizes[routine_size_of(request->routine, given->side, operand, turns)];
        matrix_of(request, operand)->cols =
            sizes[routine_size_of(request->routine, given->side, operand, !turns)];
    }
}

bool request_describe(const FortranCall *call, Request *request)
{
    int64_t sizes[SIZE_COUNT + 1] = {0};
    double terms = call_sizes(call, sizes);
    *request =
        (Request){call->function,
                  call->routine,
                  call->name,
                  .arguments = {letter_of(call->transa), letter_of(call->transb), call->alpha,
                                call->beta, .side = letter_of(call->side),
                                .uplo = letter_of(call->uplo), .diag = letter_of(call->diag)},
                  .m = (int)sizes[SIZE_M],
                  (int)sizes[SIZE_N],
                  (int)sizes[SIZE_K],
                  terms,
                  call,
                  .blacs_context = call->ictxt ? *call->ictxt : call->descc[DESCRIPTOR_CONTEXT]};
    bool valid = request_follow_rule(call, request);
    set_shapes(request, sizes);
    // Only the ranks of a matrix's own grid have its descriptor, so that is read later.
    for (int index = 0; index < 3 && valid && !call->ictxt; index++) {
        Argument argument = argument_of(request, index);
        valid = !argument.descriptor ||
                (describe(argument, call->type, matrix_of(request, index)) &&
                 argument.descriptor[DESCRIPTOR_CONTEXT] == request->blacs_context);
    }
    return valid;
}

static Axis axis_of(int64_t extent, int64_t first, int64_t block, int first_owner, int owners,
                    int me)
{
    return (Axis){0,
                  extent,
                  block,
                  owners,
                  me,
                  first_owner * block + (first < block ? block - first : 0),
                  first > block ? first - block : 0};
}

// ScaLAPACK holds the leading dimension to the whole array, and not only to the sub-matrix.
static bool has_room(GridPlace at, const gridmul_matrix *matrix, const int *descriptor)
{
    Axis rows = axis_of(descriptor[DESCRIPTOR_ROWS], matrix->first_block_rows, matrix->block_rows,
                        matrix->first_row_owner, at.rows, at.row);
    Axis cols = axis_of(descriptor[DESCRIPTOR_COLS], matrix->first_block_cols, matrix->block_cols,
                        matrix->first_col_owner, at.cols, at.col);
    return matrix->ld >= 1 && (matrix->ld >= axis_count(rows) || axis_count(cols) == 0);
}

static bool has_owners(GridPlace at, const gridmul_matrix *matrix)
{
    return matrix->first_row_owner < at.rows && matrix->first_col_owner < at.cols;
}

// p?gemr2d's matrices lie on grids of their own, and this rank may be in either, both or neither.
static void describe_own_grids(const Host *host, const FortranCall *call, Request *request)
{
    for (int index = 0; index < 3; index += 2) {
        Argument argument = argument_of(request, index);
        gridmul_matrix *matrix = matrix_of(request, index);
        GridPlace *at = &request->own_grids[index / 2];
        matrix->type = call->type;
        if (!argument.descriptor)
            continue;
        *at = host_place(host, argument.descriptor[DESCRIPTOR_CONTEXT]);
        if (at->rows > 0 && !(argument.descriptor[DESCRIPTOR_KIND] == NINE_ENTRIES &&
                              describe(argument, call->type, matrix) && has_owners(*at, matrix) &&
                              has_room(*at, matrix, argument.descriptor)))
            matrix->block_rows = 0;
    }
}

// Whether two indices fall at the same place of the same process row, or column.
static bool fall_alike(int64_t block, int64_t other_block, int64_t distance, int owners_apart,
                       int owners)
{
    return block == other_block && distance % block == 0 &&
           (distance / block + owners_apart) % owners == 0;
}

bool request_fits_grid(const Host *host, const FortranCall *call, Request *request)
{
    const gridmul_matrix *a = &request->a, *c = &request->c;
    bool has_rooms = true;
    if (call->ictxt) {
        describe_own_grids(host, call, request);
        return true;
    }
    for (int index = 0; index < 3; index++) {
        const int *descriptor = argument_of(request, index).descriptor;
        if (descriptor && !has_owners(request->grid, matrix_of(request, index)))
            return false;
        has_rooms &= !descriptor || has_room(request->grid, matrix_of(request, index), descriptor);
    }
    if ((request->shares_rows &&
         !fall_alike(a->block_rows, c->block_rows, a->row_offset - c->row_offset,
                     a->first_row_owner - c->first_row_owner, request->grid.rows)) ||
        (request->shares_cols &&
         !fall_alike(a->block_cols, c->block_cols, a->col_offset - c->col_offset,
                     a->first_col_owner - c->first_col_owner, request->grid.cols)))
        return false;
    request->is_refused = !has_rooms;
    return true;
}
