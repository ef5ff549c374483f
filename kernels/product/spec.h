// What a local product is set up for, and the memory that it works in.
#ifndef KERNELS_PRODUCT_SPEC_H
#define KERNELS_PRODUCT_SPEC_H

#include "kernels/matrix/triangle.h"
#include "kernels/micro/microkernel.h"
#include "kernels/product/tiling.h"

typedef struct {
    ElementType type;
    bool packed;           // micro-kernels, not BLIS's public gemm
    int strassen;          // levels
    int64_t strassen_side; // the most rows and columns in one of the seven products
    int threads;
    Microkernel kernel;
    Blocking blocking;
    int64_t rows, cols, longest_depth; // upper bounds on m, n and k of the products to come
    bool b_comes_packed;
} ProductSpec;

// The matrices of a product, as indices.
enum { OF_A, OF_B, OF_C, MATRICES };

// Called on the calling thread between slices of the work, with the flops done since the last call.
typedef struct {
    void (*function)(void *context, double flops);
    void *context;
} Poll;

enum { FLOPS_BETWEEN_POLLS = 4000000 };

// Only one thread polls, so it reports its own flops times `threads` as those of the whole team.
static inline void poll_if_due(Poll poll, double *unreported, int threads)
{
    if (poll.function && *unreported >= FLOPS_BETWEEN_POLLS) {
        poll.function(poll.context, *unreported * threads);
        *unreported = 0;
    }
}

typedef struct {
    ProductSpec spec;
    Poll poll;
    char *workspace;
    double pack_seconds[2]; // spent on A and on B, as the mean over threads; the caller resets them
} Product;

static inline Slivers product_a_slivers(const ProductSpec *spec, char *data, int64_t depth)
{
    const Element *element = &ELEMENTS[spec->type];
    return slivers_make(data, spec->blocking.tile_rows, depth, element->size * element->reals);
}

static inline Slivers product_b_slivers(const ProductSpec *spec, char *data, int64_t depth)
{
    return slivers_make(data, spec->blocking.tile_cols, depth, ELEMENTS[spec->type].size);
}

// A triangle of one of a product's matrices. Outside it, C is left alone; and A, or B transposed,
// holds zeros, which need not be multiplied.
typedef struct {
    int of;
    Mask mask;
} Structure;

// c = beta * c + alpha * a * b^T. A complex A that comes packed holds its part of alpha already.
typedef struct {
    Scalar alpha;
    Panel a, b;
    double beta;
    View c;
    const Structure *structure; // or NULL
    int64_t first_k;            // where the panels start in a mask of A or B
} Work;

static inline double work_flops(const Work *work)
{
    return element_flops(work->c.type, work->c.rows, work->c.cols, work->a.view.cols);
}

#endif
