// The symmetric QR algorithm with Wilkinson's shift, done implicitly by chasing a bulge down the
// matrix with Givens rotations. It takes about 6 n^3 flops with the vectors.
#include "kernels/eigen/leaf.h"

#include <float.h>
#include <math.h>

enum { MOST_SWEEPS_FOR_A_VALUE = 30 };
// Anything smaller than this is dropped, so that no sum of two squares underflows.
static const double VANISHING = 0x1p-480;

typedef struct {
    double d[LARGEST_LEAF], e[LARGEST_LEAF];
    double vectors[LARGEST_LEAF][LARGEST_LEAF]; // by column
} Leaf;

bool coupling_is_negligible(double coupling, double first, double second, double roundoff)
{
    return fabs(coupling) <= roundoff * sqrt(fabs(first)) * sqrt(fabs(second));
}

static bool splits_after(const Leaf *leaf, int64_t row)
{
    return fabs(leaf->e[row]) < VANISHING ||
           coupling_is_negligible(leaf->e[row], leaf->d[row], leaf->d[row + 1], DBL_EPSILON / 2);
}

// One step of QR on rows `first` to `last`, shifted by the eigenvalue of the last 2 x 2 block that
// is nearer to the last entry.
SIMD_CLONES static void chase_bulge(Leaf *leaf, int64_t first, int64_t last)
{
    double *d = leaf->d, *e = leaf->e, half = (d[last - 1] - d[last]) / 2;
    double square = e[last - 1] * e[last - 1];
    double shift = d[last] - square / (half + copysign(sqrt(half * half + square), half));
    double kept = d[first] - shift, bulge = e[first];
    for (int64_t row = first; row < last; row++) {
        double length = sqrt(kept * kept + bulge * bulge);
        double cosine = length < VANISHING ? 1 : kept / length;
        double sine = length < VANISHING ? 0 : bulge / length;
        double mixed = sine * (d[row + 1] - d[row]) + 2 * cosine * e[row];
        if (row > first)
            e[row - 1] = length;
        d[row] += sine * mixed;
        d[row + 1] -= sine * mixed;
        kept = e[row] = cosine * mixed - e[row];
        bulge = sine * e[row + 1];
        e[row + 1] *= cosine;
        for (int entry = 0; entry < LARGEST_LEAF; entry++) {
            double x = leaf->vectors[row][entry], y = leaf->vectors[row + 1][entry];
            leaf->vectors[row][entry] = cosine * x + sine * y;
            leaf->vectors[row + 1][entry] = cosine * y - sine * x;
        }
    }
}

bool leaf_solve(double *values, const double *couplings, View vectors)
{
    Leaf leaf = {0};
    int64_t size = vectors.rows, sweeps = 0;
    // A graded matrix keeps its small eigenvalues only if the bulge runs from the large end.
    bool reverses = fabs(values[size - 1]) > fabs(values[0]);
    for (int64_t row = 0; row < size; row++) {
        int64_t given = reverses ? size - 1 - row : row;
        leaf.d[row] = values[given];
        leaf.e[row] = row + 1 < size ? couplings[given - reverses] : 0;
        leaf.vectors[row][given] = 1;
    }
    for (int64_t last = size - 1; last > 0;) {
        int64_t first = last;
        while (first > 0 && !splits_after(&leaf, first - 1))
            first--;
        if (first > 0)
            leaf.e[first - 1] = 0;
        if (first == last)
            last--;
        else if (++sweeps > MOST_SWEEPS_FOR_A_VALUE * size)
            return false;
        else
            chase_bulge(&leaf, first, last);
    }
    for (int64_t col = 0; col < size; col++) {
        values[col] = leaf.d[col];
        for (int64_t row = 0; row < size; row++)
            element_store(vectors.type, view_at(vectors, row, col), leaf.vectors[col][row]);
    }
    return true;
}
