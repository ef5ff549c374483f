// The local product: C = alpha * A * B + beta * C on one rank's threads.
#ifndef KERNELS_PRODUCT_H
#define KERNELS_PRODUCT_H

#include "kernels/arena.h"
#include "kernels/microkernel.h"
#include "kernels/tiling.h"

typedef struct {
    ElementType type;
    bool packed;  // micro-kernels, not BLIS's public gemm
    int strassen; // levels
    int64_t slab; // the most rows and columns that one of its products does at a time
    int threads;
    Microkernel kernel;
    Blocking blocking;
    int64_t rows, cols, longest_depth; // of the products to come
    bool b_comes_packed;
} ProductSpec;

// The matrices of a product, as indices.
enum { OF_A, OF_B, OF_C, MATRICES };

// Called on the calling thread between slices of the work, with the flops done since the last call.
typedef struct {
    void (*function)(void *context, double flops);
    void *context;
} Poll;

enum { FLOPS_BETWEEN_POLLS = 25000000 };

typedef struct {
    ProductSpec spec;
    Poll poll;
    char *workspace;
    double pack_seconds[2]; // spent on A and on B, as the mean over threads; the caller resets them
} Product;

int64_t product_workspace_bytes(const ProductSpec *spec);

static inline Slivers product_a_slivers(const ProductSpec *spec, char *data, int64_t depth)
{
    const Element *element = &ELEMENTS[spec->type];
    return slivers_make(data, spec->blocking.tile_rows, depth, element->size * element->reals);
}

static inline Slivers product_b_slivers(const ProductSpec *spec, char *data, int64_t depth)
{
    return slivers_make(data, spec->blocking.tile_cols, depth, ELEMENTS[spec->type].size);
}

void product_arrange(Product *product, const ProductSpec *spec, Arena *arena);

// C is column-major and is not read when beta = 0. Factors are packed only for classical
// arithmetic on micro-kernels, and a complex A never is.
void product_run(Product *product, Scalar alpha, Factor a, Factor b, Scalar beta, View c);

#endif
