// How a product is cut up for the caches. Plain data, so a plan can be made for another machine.
#ifndef KERNELS_PRODUCT_TILING_H
#define KERNELS_PRODUCT_TILING_H

#include "kernels/micro/microkernel.h"

// No kernel adds more terms than this before it adds their sum to C.
enum { LONGEST_RUN = 1024 };
// With no more rows or columns of C than this, a product takes as long as reading its large
// operand.
enum { THIN_SIDE = 16 };

// The block sizes that suit a core's caches. They count elements, unless they are named as bytes.
typedef struct {
    int64_t tile_rows, tile_cols;
    int64_t depth;       // the longest run of k that a micro-kernel call takes
    int64_t block_bytes; // of packed A that stay in a core's L2 cache
    // A taller block of A means fewer readings of a B that is not cached. This is its largest size.
    int64_t largest_block_bytes;
    // A product with few columns soon needs its next block of A, which must fit beside this one.
    int64_t thin_depth, thin_block_bytes;
    int64_t cached_b_bytes; // a packed B up to this size arrives in time without prefetching
    bool reads_in_place;    // there is a kernel for a B that is not packed
} Blocking;

// The block sizes and the handling of B that are chosen for one product's shape.
typedef struct {
    int64_t depth, block_rows;
    bool b_in_place, fetches_slivers;
} Tiling;

Blocking blocking_choose(ElementType type, const Microkernel *kernel, int64_t l1_bytes,
                         int64_t l2_bytes);
Blocking blocking_here(ElementType type, const Microkernel *kernel);
int64_t tiling_longest_run(const Blocking *blocking, int64_t cols, int64_t k);
// Reads only the operands' shapes and layouts.
Tiling tiling_choose(const Blocking *blocking, const Panel *a, const Panel *b);

#endif
