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
    bool plain_a = request->arguments.transa == 'N', plain_b = request->arguments.transb == 'N';
    if (plain_a && plain_b)
        return reaches(request, (Threshold){1 << 15, 16, 8});
    // ScaLAPACK is at its best when every rank has all of k in both operands.
    bool has_all_of_k =
        plain_a != plain_b && (plain_a ? request->grid.cols : request->grid.rows) == 1;
    return reaches(request, (Threshold){has_all_of_k ? 8e6 : 400000,
                                        c->rows * c->cols < SMALL_C_ENTRIES ? 96 : 64, 8});
}

// On one rank ScaLAPACK is its BLAS, which is hard to beat until a call is larger.
static bool reaches_on_grid(const Request *request, Threshold threshold)
{
    threshold.terms *= request->grid.rows * request->grid.cols == 1 ? 8 : 1;
    return reaches(request, threshold);
}

static bool update_gains(const Request *request)
{
    return reaches_on_grid(request, (Threshold){1e8, 256, 32}) ||
           reaches_on_grid(request, (Threshold){8e6, 1000, 32});
}

// With few columns beside it, ScaLAPACK leaves the square matrix where it is, and gridmul does not.
static bool symm_gains(const Request *request)
{
    return reaches_on_grid(request, has_tiny_blocks(&request->c) ? (Threshold){1e9, 512, 512}
                                                                 : (Threshold){8e6, 128, 128});
}

static bool trsm_gains(const Request *request)
{
    return reaches_on_grid(request, (Threshold){1e8, 384, 384});
}

static bool factor_gains(const Request *request)
{
    return reaches_on_grid(request, (Threshold){35e6, 384, 384});
}

// ScaLAPACK inverts a small triangle well on one process column.
static bool trtri_gains(const Request *request)
{
    return factor_gains(request) &&
           (request->grid.cols > 1 || reaches(request, (Threshold){14e7, 0, 0}));
}

static bool eigen_gains(const Request *request)
{
    return reaches_on_grid(request, (Threshold){5e6, 200, 200});
}

static bool ormtr_gains(const Request *request)
{
    return reaches_on_grid(request, (Threshold){2e8, 600, 600});
}

static bool move_gains(const Request *request)
{
    return reaches(request, (Threshold){1 << 13, 64, 0}) && !has_tiny_blocks(&request->c);
}

// Without a transpose the matrices mostly lie alike, and then there is nothing to move.
static bool geadd_gains(const Request *request)
{
    return request->arguments.transa != 'N' && move_gains(request);
}

// Only the ranks of its two grids know their blocks.
static bool gemr2d_gains(const Request *request)
{
    return reaches(request, (Threshold){1 << 13, 64, 0});
}

#define GAINS(name, symbols, routine, ARGUMENTS, rule, least, gains) gains,

bool request_gains(const Request *request)
{
    static bool (*const TESTS[])(const Request *) = {FUNCTION_TABLE(GAINS)};
    return TESTS[request->function](request);
}
