#include "comm/scalapack/descriptors.h"

#include <ctype.h>
#include <string.h>

enum { NINE_ENTRIES = 1, ELEVEN_ENTRIES = 2 };
enum { KIND, CONTEXT, ROWS, COLS, BLOCKS };

// A sub-matrix, as ScaLAPACK takes one. Its indices start at 1.
typedef struct {
    void *data;
    const int *row, *col, *descriptor;
} Argument;

static Argument argument_of(const FortranCall *call, int index)
{
    return (Argument[]){{call->a, call->ia, call->ja, call->desca},
                        {call->b, call->ib, call->jb, call->descb},
                        {call->c, call->ic, call->jc, call->descc}}[index];
}

static gridmul_matrix *matrix_of(Request *request, int index)
{
    return (gridmul_matrix *[]){&request->a, &request->b, &request->c}[index];
}

static bool describe(Argument argument, gridmul_type type, int context,
                     gridmul_matrix *matrix)
{
    const int *entries = argument.descriptor;
    int64_t rows = matrix->rows, cols = matrix->cols;
    if (entries[KIND] != NINE_ENTRIES && entries[KIND] != ELEVEN_ENTRIES)
        return false;
    // The longer kind has the first block's sizes before the others'.
    const int *first = entries + BLOCKS, *rest = first + (entries[KIND] == ELEVEN_ENTRIES ? 2 : 0);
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
    return entries[CONTEXT] == context && rows >= 0 && cols >= 0 && entries[ROWS] >= 0 &&
           entries[COLS] >= 0 && matrix->row_offset >= 0 && matrix->col_offset >= 0 &&
           first[0] > 0 && first[1] > 0 && rest[0] > 0 && rest[1] > 0 && rest[2] >= 0 &&
           rest[3] >= 0 &&
           (is_empty || (matrix->row_offset + rows <= entries[ROWS] &&
                         matrix->col_offset + cols <= entries[COLS]));
}

static char letter_of(const char *option)
{
    return option ? (char)toupper((unsigned char)*option) : '\0';
}

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

// The stored matrix of an operand that is rows x cols after op().
static gridmul_matrix stored(char op, int rows, int cols)
{
    return (gridmul_matrix){.rows = op == 'N' ? rows : cols, .cols = op == 'N' ? cols : rows};
}

// Each of these sets the sizes of the matrices, and returns false for a bad option.
static bool sizes_of_gemm(Request *request)
{
    const Arguments *given = &request->arguments;
    request->a = stored(given->transa, request->m, request->k);
    request->b = stored(given->transb, request->k, request->n);
    request->c = stored('N', request->m, request->n);
    return is_one_of(given->transa, "NTC") && is_one_of(given->transb, "NTC");
}

#define SIZES_OF(name, NAME, TYPES, ARGUMENTS, sizes_of, ...) sizes_of,
static bool (*const SIZES[])(Request *request) = {ROUTINE_TABLE(SIZES_OF)};

bool request_describe(const FortranCall *call, Request *request)
{
    *request = (Request){.routine = call->routine,
                         .name = call->name,
                         .arguments = {.transa = letter_of(call->transa),
                                       .transb = letter_of(call->transb),
                                       .alpha = call->alpha,
                                       .beta = call->beta},
                         .m = call->m ? *call->m : 0,
                         .n = call->n ? *call->n : 0,
                         .k = call->k ? *call->k : 0,
                         .terms = call->terms,
                         .blacs_context = call->desca[CONTEXT]};
    bool valid = SIZES[call->routine](request);
    for (int index = 0; index < 3 && valid; index++)
        valid = !argument_of(call, index).descriptor ||
                describe(argument_of(call, index), call->type, request->blacs_context,
                         matrix_of(request, index));
    return valid;
}

static int64_t local_count(int extent, int64_t first, int64_t block, int first_owner, int owners,
                           int me)
{
    return axis_count((Axis){0, extent, block, owners, me,
                             first_owner * block + (first < block ? block - first : 0),
                             first > block ? first - block : 0});
}

// ScaLAPACK holds the leading dimension to the whole array, and not only to the sub-matrix.
static bool has_room(const Request *request, const gridmul_matrix *matrix, const int *descriptor)
{
    return matrix->ld >= 1 &&
           (matrix->rows == 0 || matrix->cols == 0 ||
            matrix->ld >= local_count(descriptor[ROWS], matrix->first_block_rows,
                                      matrix->block_rows, matrix->first_row_owner, request->rows,
                                      request->row) ||
            local_count(descriptor[COLS], matrix->first_block_cols, matrix->block_cols,
                        matrix->first_col_owner, request->cols, request->col) == 0);
}

bool request_fits_grid(const FortranCall *call, Request *request)
{
    for (int index = 0; index < 3; index++) {
        gridmul_matrix *matrix = matrix_of(request, index);
        const int *descriptor = argument_of(call, index).descriptor;
        if (matrix->first_row_owner >= request->rows || matrix->first_col_owner >= request->cols)
            return false;
        if (descriptor && !has_room(request, matrix, descriptor))
            matrix->block_rows = 0;
    }
    return true;
}
