#include "kernels/eigen/two_sided.h"

#include <string.h>

#include "kernels/matrix/team.h"

// A group is this many columns, which are read side by side to share the loads of y and w.
enum { REAL_GROUP = 8, COMPLEX_GROUP = 4, GROUPS_IN_A_TURN = 8 };

#define UNROLLED _Pragma("GCC unroll 8")

typedef struct {
    bool single, is_complex, makes_y, makes_z;
} Variant;

SPECIALISED void add_product(Vector *total, const Vector *a, const Vector *b, bool single)
{
    if (single)
        *total = (Vector)((FloatVector)*total + (FloatVector)*a * (FloatVector)*b);
    else
        *total += *a * *b;
}

SPECIALISED void times_i(Vector *value, bool single)
{
    FloatVector f = (FloatVector)*value;
    Vector d = *value;
    if (single)
        *value = (Vector)((FloatVector){f[1], f[0], f[3], f[2], f[5], f[4], f[7], f[6]} *
                          (FloatVector){-1, 1, -1, 1, -1, 1, -1, 1});
    else
        *value = (Vector){d[1], d[0], d[3], d[2]} * (Vector){-1, 1, -1, 1};
}

SPECIALISED double sum_of(const Vector *value, bool single)
{
    FloatVector f = (FloatVector)*value;
    return single ? (double)(f[0] + f[4] + (f[1] + f[5]) + (f[2] + f[6] + (f[3] + f[7])))
                  : (*value)[0] + (*value)[2] + ((*value)[1] + (*value)[3]);
}

SPECIALISED Scalar load(const char *data, int64_t index, Variant is)
{
    return is.is_complex ? scalar_make(real_load(data, 2 * index, is.single),
                                       real_load(data, 2 * index + 1, is.single))
                         : real_load(data, index, is.single);
}

SPECIALISED void store(char *data, int64_t index, Scalar value, Variant is)
{
    real_store(data, (1 + is.is_complex) * index, is.single, creal(value));
    if (is.is_complex)
        real_store(data, 2 * index + 1, is.single, cimag(value));
}

SPECIALISED Scalar times(Scalar a, Scalar b, Variant is)
{
    double re = creal(a) * creal(b);
    return is.is_complex
               ? scalar_make(re - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b))
               : re;
}

// Returns these rows' part of z[col].
SPECIALISED Scalar multiply_singly(const TwoSided *job, const char *column, int64_t col, Range rows,
                                   Variant is)
{
    Scalar sum = 0, x = is.makes_y ? load(job->x, col, is) : 0;
    for (int64_t row = rows.first; row < rows.end; row++) {
        Scalar a = load(column, row, is);
        if (is.makes_y)
            store(job->y, row, load(job->y, row, is) + times(a, x, is), is);
        if (is.makes_z)
            sum += times(conj(a), load(job->w, row, is), is);
    }
    return sum;
}

SPECIALISED void multiply_group(const TwoSided *job, int64_t first, int count, Variant is)
{
    int reals = 1 + is.is_complex;
    int64_t size = reals * (int64_t)(is.single ? sizeof(float) : sizeof(double)),
            step = job->a.col_stride * size;

    const char *a = job->a.data + first * step, *w = job->w;
    char *y = job->y;
    Range all = {0, job->a.rows},
          common = job->rows ? range_common(job->rows[first], job->rows[first + count - 1]) : all;
    Vector sums[REAL_GROUP][2] = {{{0}}};
    const char *x = is.makes_y ? job->x + first * size : NULL;
    double factors[2 * REAL_GROUP] = {0};
    // Start at an aligned row, since a vector that straddles two cache lines takes two loads.
    int64_t skewed = (int64_t)(-(uintptr_t)(a + common.first * size) % VECTOR_BYTES);
    common.first = min64(common.end, common.first + skewed / size);
    common.end -= range_length(common) % (VECTOR_BYTES / size);
    UNROLLED for (int index = 0; index < is.makes_y * count * reals; index++) factors[index] =
        real_load(x, index, is.single);
    for (int64_t at = common.first * size; at < common.end * size; at += VECTOR_BYTES) {
        Vector totals[2] = {{0}}, ws[2] = {{0}};
        if (is.makes_y)
            totals[0] = *(const Vector *)(y + at);
        if (is.makes_z)
            ws[0] = ws[1] = *(const Vector *)(w + at);
        times_i(&ws[1], is.single);
        UNROLLED for (int col = 0; col < count; col++)
        {
            Vector entries = *(const Vector *)(a + col * step + at);

            UNROLLED for (int part = 0; part < reals; part++)
            {
                if (is.makes_y)
                    vector_add_scaled(&totals[part], factors[col * reals + part],
                                      (const char *)&entries, is.single);
                if (is.makes_z)
                    add_product(&sums[col][part], &entries, &ws[part], is.single);
            }
        }
        times_i(&totals[1], is.single);
        if (is.is_complex)
            vector_add_scaled(&totals[0], 1, (const char *)&totals[1], is.single);
        if (is.makes_y)
            *(Vector *)(y + at) = totals[0];
    }
    UNROLLED for (int col = 0; col < count; col++)
    {
        Range rows = job->rows ? job->rows[first + col] : all, done = range_common(common, rows);
        Scalar sum = scalar_make(sum_of(&sums[col][0], is.single),
                                 is.is_complex ? -sum_of(&sums[col][1], is.single) : 0);
        sum +=
            multiply_singly(job, a + col * step, first + col, (Range){rows.first, done.first}, is);
        sum += multiply_singly(job, a + col * step, first + col, (Range){done.end, rows.end}, is);
        if (is.makes_z)
            store(job->z, first + col, sum, is);
    }
}

// False where a triangle's edge jumps between blocks, since a group there would share too few rows.
SPECIALISED bool is_level(const TwoSided *job, int64_t first, int count)
{
    const Range *rows = job->rows;
    return !rows || (rows[first + count - 1].first - rows[first].first <= count &&
                     rows[first + count - 1].end - rows[first].end <= count);
}

SPECIALISED void multiply_columns(const TwoSided *job, Range cols, Variant is)
{
    int group = is.is_complex ? COMPLEX_GROUP : REAL_GROUP;
    for (int64_t col = cols.first; col < cols.end;) {
        if (col + group <= cols.end && is_level(job, col, group)) {
            multiply_group(job, col, group, is);
            col += group;
        } else {
            multiply_group(job, col++, 1, is);
        }
    }
}

SPECIALISED void multiply_in_type(const TwoSided *job, Range cols, bool single, bool is_complex)
{
    if (job->y && job->z)
        multiply_columns(job, cols, (Variant){single, is_complex, true, true});
    else if (job->y)
        multiply_columns(job, cols, (Variant){single, is_complex, true, false});
    else
        multiply_columns(job, cols, (Variant){single, is_complex, false, true});
}

FUSING_CLONES static void multiply(const TwoSided *job, Range cols)
{
    switch (job->a.type) {
    case FLOAT32:
        multiply_in_type(job, cols, true, false);
        break;
    case FLOAT64:
        multiply_in_type(job, cols, false, false);
        break;
    case COMPLEX64:
        multiply_in_type(job, cols, true, true);
        break;
    default:
        multiply_in_type(job, cols, false, true);
    }
}

typedef struct {
    const TwoSided *job;
    char *spare;
    int64_t y_bytes;
    int shares;
} Shares;

// Threads take columns in turns, so that each has an equal part of a triangle.
static void multiply_shares(void *context, int thread, int threads)
{
    const Shares *shares = context;
    const int64_t width = (int64_t)REAL_GROUP * GROUPS_IN_A_TURN,
                  turns = ceil_div(shares->job->a.cols, width);
    for (int share = thread; share < shares->shares; share += threads) {
        TwoSided job = *shares->job;
        if (share > 0 && job.y)
            job.y =
                memset(shares->spare + (share - 1) * shares->y_bytes, 0, (size_t)shares->y_bytes);
        for (int64_t turn = share; turn < turns; turn += shares->shares)
            multiply(&job, (Range){turn * width, min64(job.a.cols, (turn + 1) * width)});
    }
}

void two_sided_product(const TwoSided *job, int threads, char *spare)
{
    View a = job->a;
    Shares shares = {job, spare, round_up(a.rows * ELEMENTS[a.type].size, CACHE_LINE),
                     team_size_for(view_bytes(a) / 2, threads)};
    if (shares.shares == 1) {
        multiply(job, (Range){0, a.cols});
        return;
    }
    team_run("symv", shares.shares, multiply_shares, &shares);
    for (int share = 1; share < shares.shares && job->y; share++)
        view_accumulate(view_dense(job->y, a.type, a.rows, 1), 1, 1,
                        view_dense(spare + (share - 1) * shares.y_bytes, a.type, a.rows, 1));
}
