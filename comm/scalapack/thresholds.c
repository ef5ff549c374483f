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
           request->terms >= threshold.terms * request->grid.rows * request->grid.cols;
}

static bool has_tiny_blocks(const gridmul_matrix *matrix)
{
    return matrix->rows > 0 &&
           (matrix->block_rows < SHORTEST_PLAIN_BLOCK || matrix->block_cols < SHORTEST_PLAIN_BLOCK);
}

static bool fits_one_rank(const Request *request, const gridmul_matrix *matrix)
{
    return (request->grid.rows == 1 || matrix->rows <= matrix->block_rows) &&
           (request->grid.cols == 1 || matrix->cols <= matrix->block_cols);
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

static bool is_awkward(const Request *request)
{
    return has_tiny_blocks(&request->c) || fits_one_rank(request, &request->c);
}

static bool product_gains(const Request *request)
{
    return reaches(request, is_awkward(request) ? (Threshold){1 << 26, 256, 256}
                                                : (Threshold){1 << 21, 64, 32});
}

static bool solve_gains(const Request *request)
{
    return product_gains(request);
}

static bool factor_gains(const Request *request)
{
    return product_gains(request);
}

static bool composed_gains(const Request *request)
{
    return product_gains(request);
}

static bool stedc_gains(const Request *request)
{
    return product_gains(request);
}

static bool ormtr_gains(const Request *request)
{
    return product_gains(request);
}

static bool move_gains(const Request *request)
{
    return reaches(request, (Threshold){1 << 14, 32, 0});
}

#define GAINS(name, NAME, TYPES, LIBRARY, ARGUMENTS, shape, terms, least, gains) gains,

bool request_gains(const Request *request)
{
    static bool (*const TESTS[])(const Request *) = {ROUTINE_TABLE(GAINS)};
    return TESTS[request->routine](request);
}
