#include "kernels/product/triangular.h"

#include <assert.h>

static Range block_rows(const Pass *pass, int64_t block)
{
    int64_t height = pass->tiling.block_rows;
    return (Range){block * height, min64(pass->work.c.rows, (block + 1) * height)};
}

static Range pass_depth(const Pass *pass)
{
    return (Range){pass->work.first_k, pass->work.first_k + pass->work.a.view.cols};
}

// Zeros in A or B are skipped only where C keeps its values, since the kernel also applies beta.
static const Structure *structure_of(const Pass *pass)
{
    const Structure *structure = pass->work.structure;
    return structure && (structure->of == OF_C || pass->work.beta == 1) ? structure : NULL;
}

Range triangular_slivers(const Pass *pass, int64_t block)
{
    const Structure *structure = structure_of(pass);
    if (!structure)
        return (Range){0, pass->slivers};
    const Mask *mask = &structure->mask, across = mask_transposed(mask);
    Range rows = block_rows(pass, block), cols = {0, pass->work.c.cols};
    if (structure->of == OF_C)
        cols = range_common(mask_rows_in_any(&across, rows), cols);
    else if (structure->of == OF_B)
        cols = range_common(mask_rows_in_any(mask, pass_depth(pass)), cols);
    else if (range_length(range_common(mask_rows_in_any(mask, pass_depth(pass)), rows)) == 0)
        cols.end = 0;
    int64_t width = pass->product->spec.blocking.tile_cols;
    return range_length(cols) > 0 ? (Range){cols.first / width, ceil_div(cols.end, width)}
                                  : (Range){0, 0};
}

// `rows` count from the strip's top, and start at a tile.
static Strip rows_of(const Pass *pass, Strip strip, Range rows)
{
    const Element *element = &ELEMENTS[pass->work.c.type];
    strip.a += rows.first / pass->product->spec.blocking.tile_rows * strip.a_tile_step;
    strip.c += rows.first * element->size;
    strip.rows = range_length(rows) * element->reals;
    return strip;
}

static double run(const Pass *pass, const Strip *strip, Prefetch ahead[PREFETCHES])
{
    microkernel_run(&pass->product->spec.kernel, strip, ahead);
    return strip_flops(strip);
}

enum { ASIDE_BYTES = 8192 };

// Tiles that the diagonal crosses are computed aside, and only their entries in the triangle added.
static double run_aside(const Pass *pass, Strip strip, int64_t row, int64_t col,
                        Prefetch ahead[PREFETCHES])
{
    _Alignas(CACHE_LINE) char memory[ASIDE_BYTES];
    View c = pass->work.c;
    int64_t reals = ELEMENTS[c.type].reals;
    View tile = view_dense(memory, c.type,
                           round_up(strip.rows / reals, pass->product->spec.blocking.tile_rows),
                           strip.cols);
    assert(view_bytes(tile) <= (int64_t)sizeof memory);
    strip.c = memory;
    strip.c_stride = tile.rows * reals;
    strip.beta = 0;
    double flops = run(pass, &strip, ahead);
    Mask mask = mask_from(&pass->work.structure->mask, row, col);
    mask_accumulate(&mask, view_block(c, row, col, strip.rows / reals, strip.cols), pass->work.beta,
                    tile);
    return flops;
}

static double run_into_triangle(const Pass *pass, const Strip *strip, Range rows, Range cols,
                                Prefetch ahead[PREFETCHES])
{
    const Mask *mask = &pass->work.structure->mask;
    Range any = range_common(mask_rows_in_any(mask, cols), rows),
          all = range_common(mask_rows_in_all(mask, cols), rows);
    int64_t tile = pass->product->spec.blocking.tile_rows;
    int64_t last_full = all.end == rows.end ? rows.end : all.end / tile * tile;
    int64_t most_aside =
        ASIDE_BYTES / (tile * strip->cols * ELEMENTS[pass->work.c.type].size) * tile;
    double flops = 0;
    for (int64_t row = any.first / tile * tile, end; row < any.end; row = end) {
        bool full = row >= all.first && row < last_full;
        end = full ? last_full
                   : min64(row + most_aside,
                           row < all.first ? min64(round_up(all.first, tile), rows.end) : any.end);
        Strip part = rows_of(pass, *strip, (Range){row - rows.first, end - rows.first});
        flops += full ? run(pass, &part, ahead) : run_aside(pass, part, row, cols.first, ahead);
    }
    return flops;
}

// Runs over the part of k in which these rows of the triangular operand are not all zeros.
static double run_trimmed(const Pass *pass, Strip strip, Range rows, Prefetch ahead[PREFETCHES])
{
    // Kernels may load aligned vectors from the slivers.
    enum { ALIGNED_DEPTH = 8 };
    const ProductSpec *spec = &pass->product->spec;
    const Element *element = &ELEMENTS[spec->type];
    Mask across = mask_transposed(&pass->work.structure->mask);
    Range all = pass_depth(pass), k = range_common(mask_rows_in_any(&across, rows), all);
    int64_t skipped = (k.first - all.first) / ALIGNED_DEPTH * ALIGNED_DEPTH;
    strip.a += skipped * spec->kernel.rows * element->size;
    strip.b += skipped * strip.b_k_stride * element->size;
    strip.depth = (k.end - all.first - skipped) * element->reals;
    return range_length(k) > 0 ? run(pass, &strip, ahead) : 0;
}

double triangular_strip(const Pass *pass, const Strip *strip, int64_t block, int64_t sliver,
                        Prefetch ahead[PREFETCHES])
{
    enum { TILES_TRIMMED_ALIKE = 4 };
    const Structure *structure = structure_of(pass);
    const Blocking *blocking = &pass->product->spec.blocking;
    Range rows = block_rows(pass, block);
    Range cols = {sliver * blocking->tile_cols, sliver * blocking->tile_cols + strip->cols};
    if (!structure)
        return run(pass, strip, ahead);
    if (structure->of == OF_C)
        return run_into_triangle(pass, strip, rows, cols, ahead);
    if (structure->of == OF_B)
        return run_trimmed(pass, *strip, cols, ahead);
    Range full = range_common(mask_rows_in_all(&structure->mask, pass_depth(pass)), rows);
    if (range_length(full) == range_length(rows))
        return run(pass, strip, ahead);
    double flops = 0;
    for (int64_t row = rows.first, end; row < rows.end; row = end) {
        end = min64(rows.end, row + TILES_TRIMMED_ALIKE * blocking->tile_rows);
        flops +=
            run_trimmed(pass, rows_of(pass, *strip, (Range){row - rows.first, end - rows.first}),
                        (Range){row, end}, ahead);
    }
    return flops;
}
