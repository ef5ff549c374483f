#include "kernels/product/tiling.h"

#include <unistd.h>

// With this few columns, reading A costs about as much as multiplying by it.
enum { THIN_COLUMNS = 384 };

// sysconf may not know the cache sizes, so assume at least what nearly every server core has.
Blocking blocking_here(ElementType type, const Microkernel *kernel)
{
    return blocking_choose(type, kernel, max64(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32 << 10),
                           clamp64(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 2 << 20));
}

Blocking blocking_choose(ElementType type, const Microkernel *kernel, int64_t l1_bytes,
                         int64_t l2_bytes)
{
    enum { WIDE_TILE_BYTES = 1024, NARROW_DEPTH = 256, SMALLEST_BLOCK = 144 << 10 };
    const Element *element = &ELEMENTS[type];
    int64_t real_size = element->size / element->reals;
    // Wide tiles, as with AVX-512, want long runs and large blocks. Narrow ones gain more from
    // room in the caches for what passes through.
    bool wide = kernel->rows * kernel->cols * real_size > WIDE_TILE_BYTES;
    int64_t depth = wide ? clamp64(l1_bytes * 3 / 4 / (kernel->cols * real_size), 128,
                                   element->single ? 512 : 384)
                         : NARROW_DEPTH;
    int64_t block_bytes = wide ? l2_bytes * 11 / 16 : max64(l2_bytes * 3 / 8, SMALLEST_BLOCK);
    int64_t two_slivers = 2 * kernel->rows * depth * real_size;
    int64_t largest = wide ? block_bytes : max64(block_bytes, l2_bytes * 3 / 4);
    return (Blocking){.tile_rows = kernel->rows / element->reals,
                      .tile_cols = kernel->cols,
                      .depth = depth / element->reals,
                      .thin_depth = (wide ? depth * 2 / 5 : depth * 3 / 4) / element->reals,
                      .block_bytes = round_up(max64(block_bytes, two_slivers), 4096),
                      .largest_block_bytes = round_up(max64(largest, two_slivers), 4096),
                      .thin_block_bytes = wide ? block_bytes / 2 : block_bytes * 3 / 8,
                      .reads_in_place = kernel->own != NULL,
                      .cached_b_bytes = wide ? 0 : 2 * l2_bytes};
}

int64_t tiling_longest_run(const Blocking *blocking, int64_t cols, int64_t k)
{
    // A thin product's runs are shorter, unless one would do and so spare a second pass over C.
    return cols <= THIN_COLUMNS && k > blocking->depth ? blocking->thin_depth : blocking->depth;
}

static bool is_long(const Blocking *blocking, int64_t k)
{
    return k > 2 * blocking->depth;
}

// A B that meets few rows of A is not worth packing.
static bool suits_in_place(const Blocking *blocking, int64_t rows, const Panel *b)
{
    enum { ROWS = 256, ROWS_FOR_A_LONG_K = 512, ROWS_ACROSS_K = 64, DEPTH_ACROSS_K = 32 };
    int64_t reals = ELEMENTS[b->view.type].reals, k = b->view.cols;
    if (!blocking->reads_in_place || b->slivers.data)
        return false;
    if (b->view.col_stride != 1)
        return reals == 1 && rows <= ROWS_ACROSS_K && k <= DEPTH_ACROSS_K;
    return rows * reals <= (is_long(blocking, k) ? ROWS_FOR_A_LONG_K : ROWS);
}

Tiling tiling_choose(const Blocking *blocking, const Panel *a, const Panel *b)
{
    const Element *element = &ELEMENTS[a->view.type];
    int64_t rows = a->view.rows, cols = b->view.rows, k = a->view.cols;
    Tiling tiling = {.b_in_place = suits_in_place(blocking, rows, b)};
    tiling.depth = even_chunk(k, tiling_longest_run(blocking, cols, k));
    // A B that is read in place streams from memory, and does so best in long runs.
    if (tiling.b_in_place && rows <= 2 * blocking->tile_rows)
        tiling.depth = even_chunk(
            k, min64(LONGEST_RUN, blocking->block_bytes / 2 / blocking->tile_rows / element->size) /
                   element->reals);
    int64_t bytes = blocking->block_bytes;
    if (cols <= THIN_COLUMNS)
        bytes = tiling.depth <= blocking->thin_depth && !tiling.b_in_place
                    ? blocking->thin_block_bytes
                    : bytes / 2;
    bool b_is_far = cols * tiling.depth * element->size > blocking->cached_b_bytes;
    if (cols > THIN_COLUMNS && b_is_far)
        bytes = max64(bytes, blocking->largest_block_bytes * tiling.depth / blocking->depth);
    // The hardware follows a B in place by itself, unless it lies in short runs along k.
    tiling.fetches_slivers =
        tiling.b_in_place ? b->view.col_stride == 1 && !is_long(blocking, k) : b_is_far;
    int64_t tiles = bytes / slivers_make(NULL, blocking->tile_rows, tiling.depth,
                                         element->size * element->reals)
                                .sliver_step;
    tiling.block_rows =
        even_chunk(ceil_div(rows, blocking->tile_rows), max64(tiles, 1)) * blocking->tile_rows;
    return tiling;
}
