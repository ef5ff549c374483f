#include "kernels/eigen/deflation.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *first, const void *second)
{
    const Eigenvalue *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->col > b->col) - (a->col < b->col);
}

void sort_eigenvalues(Eigenvalue *sorted, const double *values, int64_t count)
{
    for (int64_t col = 0; col < count; col++)
        sorted[col] = (Eigenvalue){values[col], col};
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
}

SPECIALISED void rotate_in(char *restrict first, char *restrict second, int64_t rows, double cosine,
                           double sine, bool single)
{
    for (int64_t row = 0; row < rows; row++) {
        double x = real_load(first, row, single), y = real_load(second, row, single);
        real_store(first, row, single, cosine * x + sine * y);
        real_store(second, row, single, cosine * y - sine * x);
    }
}

SIMD_CLONES static void rotate(const View *vectors, int64_t first, int64_t second, double cosine,
                               double sine)
{
    if (ELEMENTS[vectors->type].single)
        rotate_in(view_at(*vectors, 0, first), view_at(*vectors, 0, second), vectors->rows, cosine,
                  sine, true);
    else
        rotate_in(view_at(*vectors, 0, first), view_at(*vectors, 0, second), vectors->rows, cosine,
                  sine, false);
}

// Moves all of the coupling of column `lower` to `upper`, if the error that this leaves is small.
static bool try_rotating(const Deflation *job, View vectors, int64_t lower, int64_t upper,
                         double tolerance)
{
    double *values = job->values, *z = job->z,
           length = sqrt(z[lower] * z[lower] + z[upper] * z[upper]);
    double cosine = z[upper] / length, sine = -z[lower] / length, low = values[lower],
           high = values[upper];
    if (fabs((high - low) * cosine * sine) > tolerance)
        return false;
    rotate(&vectors, lower, upper, cosine, sine);
    z[lower] = 0;
    z[upper] = length;
    values[lower] = low + (high - low) * sine * sine;
    values[upper] = high - (high - low) * sine * sine;
    job->halves[upper] |= job->halves[lower];
    return true;
}

void deflate(const Deflation *deflation, View vectors, SecularEquation *equation)
{
    double largest = 0;
    int64_t count = 0;
    for (int64_t col = 0; col < deflation->size; col++)
        largest = fmax(largest, fmax(fabs(deflation->values[col]), fabs(deflation->z[col])));
    double tolerance = 8 * ELEMENTS[vectors.type].roundoff * largest;
    sort_eigenvalues(deflation->sorted, deflation->values, deflation->size);
    for (int64_t place = 0; place < deflation->size; place++) {
        int64_t col = deflation->sorted[place].col;
        if (equation->rho * fabs(deflation->z[col]) <= tolerance)
            continue;
        count -= count > 0 &&
                 try_rotating(deflation, vectors, deflation->kept[count - 1], col, tolerance);
        deflation->kept[count++] = col;
    }
    equation->count = count;
    for (int64_t pole = 0; pole < count; pole++) {
        equation->poles[pole] = deflation->values[deflation->kept[pole]];
        equation->z[pole] = deflation->z[deflation->kept[pole]];
    }
}
