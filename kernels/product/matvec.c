// Tiles are summed in double for speed. One that overflows or underflows is summed again in Wide.
#include "kernels/product/matvec.h"

#include <fenv.h>
#include <math.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"

enum { TILE = 512, SIZE = 0, RE = 1, IM = 2, MOST_PARTS = 3 };

typedef struct {
    double x[MOST_PARTS][TILE], y[MOST_PARTS][TILE];
    View tile;
    bool unsigned_values;
} Tile;

typedef struct {
    double size, re, im;
} Entry;

SPECIALISED Entry entry_at(const Tile *tile, const char *line, int64_t index, bool single,
                           bool is_complex)
{
    double re = real_load(line, is_complex ? 2 * index : index, single);
    double im = is_complex ? real_load(line, 2 * index + 1, single) : 0;
    return (Entry){fabs(re) + fabs(im), re, tile->tile.conjugate ? -im : im};
}

SPECIALISED void sum_line(Tile *restrict tile, int64_t outer, bool single, bool is_complex,
                          bool unsigned_values)
{
    View view = tile->tile;
    if (view.row_stride == 1) {
        const char *line = view_at(view, 0, outer);
        double size = tile->x[SIZE][outer], re = tile->x[RE][outer], im = tile->x[IM][outer];
#pragma omp simd
        for (int64_t i = 0; i < view.rows; i++) {
            Entry a = entry_at(tile, line, i, single, is_complex);
            tile->y[SIZE][i] += a.size * size;
            tile->y[RE][i] += unsigned_values ? a.size * re
                              : is_complex    ? a.re * re - a.im * im
                                              : a.re * re;
            if (is_complex && !unsigned_values)
                tile->y[IM][i] += a.re * im + a.im * re;
        }
        return;
    }
    const char *line = view_at(view, outer, 0);
    double size = 0, re = 0, im = 0;
#pragma omp simd reduction(+ : size, re, im)
    for (int64_t i = 0; i < view.cols; i++) {
        Entry a = entry_at(tile, line, i, single, is_complex);
        size += a.size * tile->x[SIZE][i];
        re += (unsigned_values ? a.size : a.re) * tile->x[RE][i];
        if (is_complex && !unsigned_values) {
            re -= a.im * tile->x[IM][i];
            im += a.re * tile->x[IM][i] + a.im * tile->x[RE][i];
        }
    }
    tile->y[SIZE][outer] = size;
    tile->y[RE][outer] = re;
    tile->y[IM][outer] = im;
}

SPECIALISED void sum_lines(Tile *tile, bool single, bool is_complex)
{
    View view = tile->tile;
    for (int64_t outer = 0; outer < (view.row_stride == 1 ? view.cols : view.rows); outer++) {
        if (tile->unsigned_values)
            sum_line(tile, outer, single, is_complex, true);
        else
            sum_line(tile, outer, single, is_complex, false);
    }
}

SIMD_CLONES static void sum_in_double(Tile *tile)
{
    switch (tile->tile.type) {
    case FLOAT32:
        sum_lines(tile, true, false);
        break;
    case FLOAT64:
        sum_lines(tile, false, false);
        break;
    case COMPLEX64:
        sum_lines(tile, true, true);
        break;
    default:
        sum_lines(tile, false, true);
    }
}

// y += weight * x, where `weight` is given by its size and parts.
static void add_scaled(Wide *y, const Wide weight[MOST_PARTS], const Wide *x, int parts)
{
    y[SIZE] += weight[SIZE] * x[SIZE];
    if (parts > RE)
        y[RE] += weight[RE] * x[RE] - (parts > IM ? weight[IM] * x[IM] : 0);
    if (parts > IM)
        y[IM] += weight[RE] * x[IM] + weight[IM] * x[RE];
}

static void widen(Wide wide[MOST_PARTS], Scalar value, bool unsigned_values)
{
    wide[SIZE] = fabsl(creal(value)) + fabsl(cimag(value));
    wide[RE] = unsigned_values ? wide[SIZE] : creal(value);
    wide[IM] = unsigned_values ? 0 : cimag(value);
}

// Returns false when the tile has left the range of double.
__attribute__((noinline)) static bool try_double(const Matvec *job, Tile *tile, int64_t col)
{
    feclearexcept(FE_OVERFLOW | FE_UNDERFLOW);
    for (int64_t j = 0; j < tile->tile.cols; j++) {
        const Wide *x = terms_at(job->x, axis_global(job->part.cols, col + j));
        for (int part = 0; part < MOST_PARTS; part++)
            tile->x[part][j] = part < job->x.parts ? (double)x[part] : 0;
    }
    for (int part = 0; part < MOST_PARTS; part++)
        for (int64_t i = 0; i < tile->tile.rows; i++)
            tile->y[part][i] = 0;
    sum_in_double(tile);
    return !fetestexcept(FE_OVERFLOW | FE_UNDERFLOW);
}

static void add_tile(const Matvec *job, View view, int64_t row, int64_t col)
{
    Tile tile;
    Wide weight[MOST_PARTS], entry[MOST_PARTS];
    tile.tile = view;
    tile.unsigned_values = job->unsigned_values;
    bool in_range = try_double(job, &tile, col);
    widen(weight, job->weight, job->unsigned_values);
    for (int64_t i = 0; i < view.rows; i++) {
        Wide sum[MOST_PARTS] = {0};
        for (int part = 0; part < MOST_PARTS && in_range; part++)
            sum[part] = tile.y[part][i];
        for (int64_t j = 0; j < view.cols && !in_range; j++) {
            Scalar value = element_load(view.type, view_at(view, i, j));
            widen(entry, view.conjugate ? conj(value) : value, job->unsigned_values);
            add_scaled(sum, entry, terms_at(job->x, axis_global(job->part.cols, col + j)),
                       job->x.parts);
        }
        add_scaled(terms_at(job->y, axis_global(job->part.rows, row + i)), weight, sum,
                   job->y.parts);
    }
}

// Adds the rows that are in the triangle for all columns as a tile, then recurses on each half.
static void add_block(const Matvec *job, Range rows, Range cols)
{
    Mask mask = {job->triangle, job->part};
    Range full = range_common(mask_rows_in_all(&mask, cols), rows);
    Range any = range_common(mask_rows_in_any(&mask, cols), rows);
    if (range_length(full) > 0)
        add_tile(
            job,
            view_block(job->view, full.first, cols.first, range_length(full), range_length(cols)),
            full.first, cols.first);
    Range rest =
        full.first > any.first ? (Range){any.first, full.first} : (Range){full.end, any.end};
    if (range_length(rest) == 0)
        return;
    add_block(job, rest, (Range){cols.first, cols.first + range_length(cols) / 2});
    add_block(job, rest, (Range){cols.first + range_length(cols) / 2, cols.end});
}

static void add_share(void *context, int thread, int threads)
{
    const Matvec *job = context;
    Range rows = axis_local_range(job->part.rows, job->y.range);
    Range cols = axis_local_range(job->part.cols, job->x.range);
    int64_t end = rows.first + split_start(rows.end - rows.first, threads, thread + 1);
    for (int64_t row = rows.first + split_start(rows.end - rows.first, threads, thread); row < end;
         row += TILE)
        for (int64_t col = cols.first; col < cols.end; col += TILE)
            add_block(job, (Range){row, min64(row + TILE, end)},
                      (Range){col, min64(col + TILE, cols.end)});
}

void matvec_add(const Matvec *matvec, int threads)
{
    int64_t bytes = view_bytes(matvec->view);
    if (bytes > 0)
        team_run("verify", team_size_for(bytes, threads), add_share, (void *)matvec);
}

void matvec_add_diagonal(const Matvec *matvec, bool ones)
{
    Part part = matvec->part;
    Range rows = axis_local_range(part.rows, range_common(matvec->x.range, matvec->y.range));
    Wide weight[MOST_PARTS], entry[MOST_PARTS];
    widen(weight, matvec->weight, matvec->unsigned_values);
    for (int64_t row = rows.first; row < rows.end; row++) {
        int64_t index = axis_global(part.rows, row);
        Wide product[MOST_PARTS] = {0};
        if (axis_owner(part.cols, index) != part.cols.me)
            continue;
        View view = matvec->view;
        widen(entry,
              ones ? 1
                   : creal(element_load(view.type,
                                        view_at(view, row, axis_count_below(part.cols, index)))),
              matvec->unsigned_values);
        add_scaled(product, entry, terms_at(matvec->x, index), matvec->x.parts);
        add_scaled(terms_at(matvec->y, index), weight, product, matvec->y.parts);
    }
}
