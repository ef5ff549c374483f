#include "comm/scalapack/thresholds.h"

// Under these ScaLAPACK was measured to be as fast: a call's multiply-adds for each rank, the
// shorter side of C, and k.
typedef struct {
    double terms;
    int side, depth;
} Threshold;

enum { SHORTEST_PLAIN_BLOCK = 8, SMALL_C_ENTRIES = 1 << 15 };

static bool reaches(const Request *request, Threshold threshold)
{
    return request->m >= threshold.side && request->n >= threshold.side &&
           request->k >= threshold.depth &&
           request->terms >= threshold.terms * request->rows * request->cols;
}

static bool has_tiny_blocks(const gridmul_matrix *matrix)
{
    return matrix->rows > 0 &&
           (matrix->block_rows < SHORTEST_PLAIN_BLOCK || matrix->block_cols < SHORTEST_PLAIN_BLOCK);
}

static bool fits_one_rank(const Request *request, const gridmul_matrix *matrix)
{
    return (request->rows == 1 || matrix->rows <= matrix->block_rows) &&
           (request->cols == 1 || matrix->cols <= matrix->block_cols);
}

// Blocks of a few entries are slow to move. When one rank holds everything ScaLAPACK moves nothing,
// and with a transpose it may move only a small C.
static bool gemm_gains(const Request *request)
{
    const gridmul_matrix *a = &request->a, *b = &request->b, *c = &request->c;
    if (has_tiny_blocks(a) || has_tiny_blocks(b) || has_tiny_blocks(c) ||
        (fits_one_rank(request, a) && fits_one_rank(request, b) && fits_one_rank(request, c)))
        return reaches(request, (Threshold){1 << 26, 256, 256});
    if (request->arguments.transa == 'N' && request->arguments.transb == 'N')
        return reaches(request, (Threshold){1 << 14, 16, 8});
    return reaches(request, (Threshold){400000, c->rows * c->cols < SMALL_C_ENTRIES ? 96 : 64, 8});
}

#define GAINS(name, NAME, TYPES, ARGUMENTS, sizes_of, terms, least, gains) gains,

bool request_gains(const Request *request)
{
    static bool (*const TESTS[])(const Request *) = {ROUTINE_TABLE(GAINS)};
    return TESTS[request->routine](request);
}
