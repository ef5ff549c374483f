#include "kernels/factor/columns.h"

#include <math.h>
#include <string.h>

#include "kernels/matrix/integers.h"

SPECIALISED void eliminate_real(char *to, int64_t rows, const View *sources, const Scalar *weights,
                                bool single)
{
    enum { PAIR = 2 * VECTOR_BYTES };
    int64_t size = single ? sizeof(float) : sizeof(double), step = sources->col_stride * size;
    int64_t count = sources->cols, at = 0;
    const char *from = sources->data;
    for (; at + PAIR <= rows * size; at += PAIR) {
        Vector first = *(Vector *)(to + at), second = *(Vector *)(to + at + VECTOR_BYTES);
        for (int64_t col = 0; col < count; col++) {
            vector_add_scaled(&first, -creal(weights[col]), from + col * step + at, single);
            vector_add_scaled(&second, -creal(weights[col]), from + col * step + at + VECTOR_BYTES,
                              single);
        }
        *(Vector *)(to + at) = first;
        *(Vector *)(to + at + VECTOR_BYTES) = second;
    }
    for (int64_t row = at / size; row < rows; row++) {
        double value = real_load(to, row, single);
        for (int64_t col = 0; col < count; col++)
            value -= creal(weights[col]) * real_load(from + col * step, row, single);
        real_store(to, row, single, value);
    }
}

SPECIALISED void subtract_complex(char *restrict to, int64_t rows, const char *restrict from,
                                  Scalar weight, bool single)
{
    for (int64_t i = 0; i < 2 * rows; i += 2) {
        double re = real_load(from, i, single), im = real_load(from, i + 1, single);
        real_store(to, i, single,
                   real_load(to, i, single) + (-creal(weight) * re + cimag(weight) * im));
        real_store(to, i + 1, single,
                   real_load(to, i + 1, single) + (-creal(weight) * im + -cimag(weight) * re));
    }
}

SIMD_CLONES static void eliminate(const View *column, const View *sources, const Scalar *weights)
{
    if (column->type == FLOAT64)
        eliminate_real(column->data, column->rows, sources, weights, false);
    else if (column->type == FLOAT32)
        eliminate_real(column->data, column->rows, sources, weights, true);
    for (int64_t col = 0; col < sources->cols && column->type >= COMPLEX64; col++) {
        if (column->type == COMPLEX64)
            subtract_complex(column->data, column->rows, view_at(*sources, 0, col), weights[col],
                             true);
        else
            subtract_complex(column->data, column->rows, view_at(*sources, 0, col), weights[col],
                             false);
    }
}

void column_eliminate(View column, View sources, const Scalar *weights)
{
    if (column.rows > 0 && sources.cols > 0)
        eliminate(&column, &sources, weights);
}

SPECIALISED void rotate(char *data, int64_t rows, double re, double im, bool single)
{
    for (int64_t i = 0; i < 2 * rows; i += 2) {
        double x = real_load(data, i, single), y = real_load(data, i + 1, single);
        real_store(data, i, single, re * x + -im * y);
        real_store(data, i + 1, single, re * y + im * x);
    }
}

SPECIALISED void divide_by_real(char *data, int64_t count, double divisor, bool single)
{
    for (int64_t i = 0; i < count && single; i++)
        ((float *)data)[i] /= (float)divisor;
    for (int64_t i = 0; i < count && !single; i++)
        ((double *)data)[i] /= divisor;
}

// A complex divisor is split into a real size and a number of size near 1, whose reciprocal is
// safe. The step that makes the entries larger comes first, so that none is rounded while it is
// subnormal. The factor of 2 keeps that step from overflowing when the quotient does not.
SPECIALISED void divide_in(const View *column, Scalar divisor, bool single)
{
    double re = creal(divisor), im = cimag(divisor), larger = fabs(im) > fabs(re) ? im : re;
    int64_t count = column->rows * ELEMENTS[column->type].reals;
    if (im == 0 || isinf(larger)) {
        divide_by_real(column->data, count, larger, single);
        return;
    }
    bool enlarges = fabs(larger) < 1;
    double size = larger * (enlarges ? 2 : 0.5);
    double square = re / size * (re / size) + im / size * (im / size);
    if (enlarges)
        divide_by_real(column->data, count, size, single);
    rotate(column->data, column->rows, re / size / square, -im / size / square, single);
    if (!enlarges)
        divide_by_real(column->data, count, size, single);
}

SIMD_CLONES static void divide(const View *column, const Scalar *divisor)
{
    if (ELEMENTS[column->type].single)
        divide_in(column, *divisor, true);
    else
        divide_in(column, *divisor, false);
}

void column_divide(View column, Scalar divisor)
{
    if (divisor != 1)
        divide(&column, &divisor);
}

void column_add_diagonal(View column, View square, const char *vector)
{
    const bool single = ELEMENTS[column.type].single;
    const int64_t reals = ELEMENTS[column.type].reals;
    for (int64_t row = 0; row < column.rows; row++) {
        double entry = real_load(square.data, row * (square.col_stride + 1) * reals, single);
        for (int64_t i = row * reals; i < (row + 1) * reals; i++)
            real_store(column.data, i, single,
                       real_load(column.data, i, single) + entry * real_load(vector, i, single));
    }
}

SPECIALISED int64_t size_at(const char *data, int64_t row, bool single, int reals)
{
    double size = fabs(real_load(data, reals * row, single));
    int64_t bits;
    if (reals == 2)
        size += fabs(real_load(data, 2 * row + 1, single));
    memcpy(&bits, &size, sizeof bits);
    return bits & INT64_MAX;
}

// Few blocks hold a new largest entry, so a loop without branches first tests whether one does.
SPECIALISED Largest search(const char *data, int64_t rows, bool single, int reals)
{
    enum { BLOCK = 64 };
    Largest best = {rows > 0 ? 0 : -1, 0};
    for (int64_t first = 0; first < rows; first += BLOCK) {
        int64_t beats = 0, end = min64(rows, first + BLOCK);
        for (int64_t row = first; row < end; row++)
            beats |= best.size - size_at(data, row, single, reals);
        for (int64_t row = first; row < end && beats < 0; row++)
            if (size_at(data, row, single, reals) > best.size)
                best = (Largest){size_at(data, row, single, reals), row};
    }
    return best;
}

SIMD_CLONES static Largest largest(const View *column)
{
    switch (column->type) {
    case FLOAT32:
        return search(column->data, column->rows, true, 1);
    case FLOAT64:
        return search(column->data, column->rows, false, 1);
    case COMPLEX64:
        return search(column->data, column->rows, true, 2);
    default:
        return search(column->data, column->rows, false, 2);
    }
}

Largest column_largest(View column)
{
    return largest(&column);
}
