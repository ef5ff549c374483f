// Packing is linear, so each term is packed into a patch in cache, and the patches are summed.
#include "kernels/strassen/strassen_pack.h"

#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

// A patch is long in the stored direction. Its columns of a sliver fill whole cache lines.
enum { PATCH_BYTES = 32 << 10, FEWEST_COLUMNS = 4, PATCH_STEP = PATCH_BYTES + 5 * CACHE_LINE };

int64_t strassen_scratch_bytes(const ProductSpec *spec)
{
    return (int64_t)PATCH_STEP * QUADRANTS << (spec->strassen - 1);
}

// The sums are too large to stay in cache, and a plain store would first read what it replaces.
SPECIALISED void store_past_cache(char *to, const Vector *value)
{
#if defined(__x86_64__)
    _mm_stream_pd((double *)to, (__m128d){(*value)[0], (*value)[1]});
    _mm_stream_pd((double *)to + 2, (__m128d){(*value)[2], (*value)[3]});
#else
    *(Vector *)to = *value;
#endif
}

static void finish_stores(void)
{
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

SPECIALISED void sum_line(const StrassenPacking *job, char *to, const char *from, int matrix,
                          bool single)
{
    enum { PARTS = CACHE_LINE / VECTOR_BYTES };
    const ViewSum *terms = &job->quadrants[0];
    int64_t product_step = job->product_step;
    Vector quadrants[QUADRANTS][PARTS] = {{{0}}};
    for (int term = 0; term < terms->count; term++)
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++, from += PATCH_STEP)
            for (int64_t part = 0; part < PARTS; part++)
                vector_add_scaled(&quadrants[quadrant][part], terms->signs[term],
                                  from + part * VECTOR_BYTES, single);
#pragma GCC unroll 7
    for (int product = 0; product < PRODUCTS; product++, to += product_step)
        for (int64_t part = 0; part < PARTS; part++) {
            Vector total = {0};
            for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
                if (SIGNS[product][matrix][quadrant] != 0)
                    vector_add_scaled(&total, SIGNS[product][matrix][quadrant],
                                      (const char *)&quadrants[quadrant][part], single);
            store_past_cache(to + part * VECTOR_BYTES, &total);
        }
}

SPECIALISED void sum_slivers(const StrassenPacking *job, Slivers to, Slivers from, int64_t slivers,
                             int matrix, bool single)
{
    for (; slivers > 0; slivers--, to.data += to.sliver_step)
        for (int64_t at = 0; at < from.sliver_step; at += CACHE_LINE, from.data += CACHE_LINE)
            sum_line(job, to.data + at, from.data, matrix, single);
}

SIMD_CLONES static void sum_patches(const StrassenPacking *job, const Slivers *to,
                                    const Slivers *from, int64_t slivers)
{
    bool single = ELEMENTS[job->quadrants[0].views[0].type].single;
    if (job->matrix == OF_A && single)
        sum_slivers(job, *to, *from, slivers, OF_A, true);
    else if (job->matrix == OF_A)
        sum_slivers(job, *to, *from, slivers, OF_A, false);
    else if (single)
        sum_slivers(job, *to, *from, slivers, OF_B, true);
    else
        sum_slivers(job, *to, *from, slivers, OF_B, false);
}

static void pack_patch(const StrassenPacking *job, char *scratch, int64_t row, int64_t col,
                       int64_t rows, int64_t cols)
{
    Slivers first = slivers_make(scratch, job->to.width, cols, job->to.column_step / job->to.width);
    Slivers patch = first, to = slivers_from(job->to, row, col);
    int64_t slivers = ceil_div(rows, patch.width);
    for (int term = 0; term < job->quadrants[0].count; term++)
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++, patch.data += PATCH_STEP) {
            View source = view_block(job->quadrants[quadrant].views[term], row, col, rows, cols);
            if (source.rows < rows || source.cols < cols)
                memset(patch.data, 0, (size_t)(slivers * patch.sliver_step));
            pack(patch, source, job->expansion);
        }
    sum_patches(job, &to, &first, slivers);
}

static void pack_share(void *context, int thread, int threads)
{
    const StrassenPacking *packing = context;
    const ViewSum *shape = &packing->quadrants[0];
    int64_t width = packing->to.width, column_step = packing->to.column_step, unit = FEWEST_COLUMNS;
    while (unit * column_step % CACHE_LINE != 0)
        unit *= 2;
    int64_t units = PATCH_BYTES / (unit * column_step), slivers = ceil_div(shape->rows, width);
    bool by_rows = shape->views[0].row_stride != 1;
    int64_t rows = by_rows ? width : units * width, cols = by_rows ? units * unit : unit;
    int64_t end = min64(shape->rows, split_start(slivers, threads, thread + 1) * width);
    for (int64_t row = split_start(slivers, threads, thread) * width; row < end; row += rows)
        for (int64_t col = 0; col < shape->cols; col += cols)
            pack_patch(packing, packing->scratch + thread * packing->scratch_step, row, col,
                       min64(rows, end - row), min64(cols, shape->cols - col));
    finish_stores();
}

void strassen_pack(StrassenPacking *packing, int threads)
{
    team_run("pack", team_size_for(PRODUCTS * packing->product_step, threads), pack_share, packing);
}
