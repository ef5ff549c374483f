#include "kernels/product/pack.h"

#include <math.h>
#include <string.h>

#include "kernels/matrix/axis.h"
#include "kernels/matrix/team.h"
#include "kernels/matrix/transpose.h"

// Columns of a column-major source that are read side by side.
enum { STREAMS = 8 };

typedef struct {
    Slivers packed;
    char *plain;
    int64_t plain_step, slivers, cols;
} Runs;

SPECIALISED void copy_runs(Runs job, int64_t run, bool unpacks)
{
    for (int64_t first = 0; first < job.cols; first += STREAMS) {
        int64_t end = min64(job.cols, first + STREAMS);
        for (int64_t sliver = 0; sliver < job.slivers; sliver++)
            for (int64_t col = first; col < end; col++) {
                char *packed = job.packed.data + sliver * job.packed.sliver_step + col * run;
                char *plain = job.plain + col * job.plain_step + sliver * run;
                memcpy(unpacks ? plain : packed, unpacks ? packed : plain, (size_t)run);
            }
    }
}

// The common widths get a copy of known length, which compiles to a few vector moves.
SPECIALISED void copy_by_width(const Runs *job, bool unpacks)
{
    switch (job->packed.column_step) {
    case 192:
        copy_runs(*job, 192, unpacks);
        break;
    case 32:
        copy_runs(*job, 32, unpacks);
        break;
    case 128:
        copy_runs(*job, 128, unpacks);
        break;
    case 112:
        copy_runs(*job, 112, unpacks);
        break;
    case 64:
        copy_runs(*job, 64, unpacks);
        break;
    case 48:
        copy_runs(*job, 48, unpacks);
        break;
    case 24:
        copy_runs(*job, 24, unpacks);
        break;
    default:
        copy_runs(*job, job->packed.column_step, unpacks);
    }
}

SIMD_CLONES static void copy_whole_slivers(const Runs *job, bool unpacks)
{
    if (unpacks)
        copy_by_width(job, true);
    else
        copy_by_width(job, false);
}

static void copy_real(Slivers packed, View plain, bool unpacks)
{
    int64_t row = 0;
    if (plain.row_stride == 1) {
        row = plain.rows / packed.width * packed.width;
        copy_whole_slivers(&(Runs){packed, plain.data, plain.col_stride * ELEMENTS[plain.type].size,
                                   row / packed.width, plain.cols},
                           unpacks);
    }
    for (; row < plain.rows; row += packed.width) {
        View rows = view_block(plain, row, 0, packed.width, plain.cols);
        View sliver =
            view_dense(slivers_from(packed, row, 0).data, plain.type, packed.width, plain.cols);
        sliver.rows = rows.rows;
        view_copy(unpacks ? rows : sliver, unpacks ? sliver : rows);
    }
}

SPECIALISED void split_column(char *restrict to, const char *restrict from, int64_t count,
                              int64_t width, bool single)
{
    for (int64_t i = 0; i < count; i++) {
        real_store(to, i, single, real_load(from, 2 * i, single));
        real_store(to, width + i, single, real_load(from, 2 * i + 1, single));
    }
}

static void pack_split(Slivers to, View from)
{
    const Element *element = &ELEMENTS[from.type];
    for (int64_t row = 0; row < from.rows; row += to.width) {
        int64_t count = min64(to.width, from.rows - row);
        char *sliver = slivers_from(to, row, 0).data;
        if (from.row_stride != 1) {
            // Along a stored line the parts already alternate as the sliver's columns do.
            transpose_copy(sliver, to.width, view_at(from, row, 0), 2 * from.row_stride, count,
                           2 * from.cols, element->size / 2);
            continue;
        }
        for (int64_t col = 0; col < from.cols; col++, sliver += to.column_step) {
            if (element->single)
                split_column(sliver, view_at(from, row, col), count, to.width, true);
            else
                split_column(sliver, view_at(from, row, col), count, to.width, false);
        }
    }
}

typedef struct {
    double re, im; // alpha, when it is not real
    double a_sign; // -1 conjugates A
    double b_sign; // -1 conjugates B
    int64_t width; // elements
} Folding;

SPECIALISED void expand_column(char *restrict to, const char *restrict from, int64_t stride,
                               int64_t count, Folding folding, bool single)
{
    for (int64_t i = 0; i < count; i++) {
        double x = real_load(from, 2 * i * stride, single);
        double y = folding.a_sign * real_load(from, 2 * i * stride + 1, single);
        double re = folding.im == 0 ? x : folding.re * x - folding.im * y;
        double im = folding.im == 0 ? y : folding.re * y + folding.im * x;
        real_store(to, 2 * i, single, re);
        real_store(to, 2 * i + 1, single, im);
        real_store(to, 2 * (folding.width + i), single, -folding.b_sign * im);
        real_store(to, 2 * (folding.width + i) + 1, single, folding.b_sign * re);
    }
}

// A faster expand_column, for a real alpha and a contiguous column that fills the sliver.
SPECIALISED void expand_by_vectors(char *to, const char *from, int64_t bytes, Folding folding,
                                   bool single)
{
    // The signs of im(a), and of the two parts of i * a.
    float im = (float)folding.a_sign, i_im = (float)folding.b_sign, i_re = -im * i_im;
    for (int64_t at = 0; at < bytes; at += VECTOR_BYTES) {
        if (single) {
            FloatVector a = *(const FloatVector *)(from + at);
            *(FloatVector *)(to + at) = a * (FloatVector){1, im, 1, im, 1, im, 1, im};
            *(FloatVector *)(to + bytes + at) =
                (FloatVector){a[1], a[0], a[3], a[2], a[5], a[4], a[7], a[6]} *
                (FloatVector){i_re, i_im, i_re, i_im, i_re, i_im, i_re, i_im};
        } else {
            Vector a = *(const Vector *)(from + at);
            *(Vector *)(to + at) = a * (Vector){1, im, 1, im};
            *(Vector *)(to + bytes + at) =
                (Vector){a[1], a[0], a[3], a[2]} * (Vector){i_re, i_im, i_re, i_im};
        }
    }
}

double kernel_alpha(Scalar alpha, ElementType type)
{
    if (cimag(alpha) == 0)
        return creal(alpha);
    int exponent = ilogb(fabs(creal(alpha)) / 2 + fabs(cimag(alpha)) / 2 + ELEMENTS[type].smallest);
    return ldexp(1, (int)min64((int64_t)exponent + 2, ilogb(ELEMENTS[type].largest)));
}

SIMD_CLONES static void pack_expanded(const Slivers *to, const View *from,
                                      const Expansion *expansion)
{
    double rest = kernel_alpha(expansion->alpha, from->type);
    Folding folding = {creal(expansion->alpha) / rest, cimag(expansion->alpha) / rest,
                       from->conjugate ? -1 : 1, expansion->conjugate_b ? -1 : 1, to->width};
    int64_t bytes = to->column_step / 2, step = from->col_stride * ELEMENTS[from->type].size;
    bool single = ELEMENTS[from->type].single;
    bool by_vectors = folding.im == 0 && from->row_stride == 1 && bytes % VECTOR_BYTES == 0;
    int64_t band = from->row_stride == 1 ? STREAMS : from->cols;
    for (int64_t first = 0; first < from->cols; first += band)
        for (int64_t row = 0; row < from->rows; row += to->width) {
            int64_t count = min64(to->width, from->rows - row);
            char *column = slivers_from(*to, row, first).data;
            const char *source = view_at(*from, row, first);
            for (int64_t left = min64(band, from->cols - first); left > 0; left--, source += step) {
                if (by_vectors && count == to->width)
                    expand_by_vectors(column, source, bytes, folding, single);
                else if (single)
                    expand_column(column, source, from->row_stride, count, folding, true);
                else
                    expand_column(column, source, from->row_stride, count, folding, false);
                column += 2 * bytes;
            }
        }
}

void pack(Slivers to, View from, const Expansion *expansion)
{
    if (from.rows == 0 || from.cols == 0)
        return;
    if (from.rows % to.width != 0)
        memset(slivers_from(to, from.rows, 0).data, 0, (size_t)(from.cols * to.column_step));
    if (expansion)
        pack_expanded(&to, &from, expansion);
    else if (ELEMENTS[from.type].reals == 2)
        pack_split(to, from);
    else
        copy_real(to, from, false);
}

SPECIALISED void join_sliver(View to, const char *from, int64_t width, bool single)
{
    for (int64_t col = 0; col < to.cols; col++)
        for (int64_t row = 0; row < to.rows; row++)
            for (int part = 0; part < 2; part++)
                real_store(to.data, 2 * (row * to.row_stride + col * to.col_stride) + part, single,
                           real_load(from, (2 * col + part) * width + row, single));
}

static void unpack(View to, Slivers from)
{
    const Element *element = &ELEMENTS[to.type];
    if (element->reals == 1)
        copy_real(from, to, true);
    for (int64_t row = 0; row < to.rows && element->reals == 2; row += from.width) {
        View target = view_block(to, row, 0, from.width, to.cols);
        if (element->single)
            join_sliver(target, slivers_from(from, row, 0).data, from.width, true);
        else
            join_sliver(target, slivers_from(from, row, 0).data, from.width, false);
    }
}

typedef struct {
    Slivers slivers;
    View view;
    bool unpacks;
} Packing;

static void pack_share(void *context, int thread, int threads)
{
    const Packing *job = context;
    Range rows = range_share(job->view.rows, job->slivers.width, threads, thread);
    Slivers slivers = slivers_from(job->slivers, rows.first, 0);
    View view = view_block(job->view, rows.first, 0, range_length(rows), job->view.cols);
    if (job->unpacks)
        unpack(view, slivers);
    else
        pack(slivers, view, NULL);
}

void pack_parallel(Slivers to, View from, int threads)
{
    team_run("pack", team_size_for(view_bytes(from), threads), pack_share,
             &(Packing){to, from, false});
}

void unpack_parallel(View to, Slivers from, int threads)
{
    team_run("pack", team_size_for(view_bytes(to), threads), pack_share,
             &(Packing){from, to, true});
}
