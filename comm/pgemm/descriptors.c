#include "comm/pgemm/descriptors.h"

#include <ctype.h>
#include <string.h>

#include "comm/layout/axis.h"

enum { NINE_ENTRIES = 1, ELEVEN_ENTRIES = 2 };
enum { KIND, CONTEXT, ROWS, COLS, BLOCKS };

static bool describe(Argument argument, gridmul_type type, int rows, int cols, int context,
                     gridmul_matrix *matrix)
{
    const int *entries = argument.descriptor;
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

bool request_describe(const Arguments *arguments, Request *request)
{
    char transa = (char)toupper((unsigned char)*arguments->transa);
    char transb = (char)toupper((unsigned char)*arguments->transb);
    int m = *arguments->m, n = *arguments->n, k = *arguments->k;
    int context = arguments->a.descriptor[CONTEXT];
    *request = (Request){.transa = transa,
                         .transb = transb,
                         .alpha = arguments->alpha,
                         .beta = arguments->beta,
                         .blacs_context = context};
    return transa && transb && strchr("NTC", transa) && strchr("NTC", transb) &&
           describe(arguments->a, arguments->type, transa == 'N' ? m : k, transa == 'N' ? k : m,
                    context, &request->a) &&
           describe(arguments->b, arguments->type, transb == 'N' ? k : n, transb == 'N' ? n : k,
                    context, &request->b) &&
           describe(arguments->c, arguments->type, m, n, context, &request->c);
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

bool request_fits_grid(const Arguments *arguments, Request *request)
{
    const gridmul_matrix *matrices[] = {&request->a, &request->b, &request->c};
    const int *descriptors[] = {arguments->a.descriptor, arguments->b.descriptor,
                                arguments->c.descriptor};
    request->is_sound = true;
    for (int i = 0; i < 3; i++) {
        if (matrices[i]->first_row_owner >= request->rows ||
            matrices[i]->first_col_owner >= request->cols)
            return false;
        request->is_sound &= has_room(request, matrices[i], descriptors[i]);
    }
    return true;
}
