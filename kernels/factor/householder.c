#include "kernels/factor/householder.h"

#include <math.h>

// Sums outside these bounds are taken again, of entries that were first multiplied or divided by
// LIFT.
static const double LEAST_SUM = 0x1p-900, MOST_SUM = 0x1p900, LIFT = 0x1p600;

SPECIALISED double sum_in(const char *data, int64_t count, double factor, bool single)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += (factor * real_load(data, i, single)) * (factor * real_load(data, i, single));
    return sum;
}

SIMD_CLONES static double sum_of_squares(const View *column, double factor)
{
    int64_t count = column->rows * ELEMENTS[column->type].reals;
    return ELEMENTS[column->type].single ? sum_in(column->data, count, factor, true)
                                         : sum_in(column->data, count, factor, false);
}

Squares column_squares(View column)
{
    Squares squares = {0};
    double sum = sum_of_squares(&column, 1);
    if (sum < LEAST_SUM)
        squares.sums[SMALL_SQUARES] = sum_of_squares(&column, LIFT);
    else if (sum > MOST_SUM)
        squares.sums[LARGE_SQUARES] = sum_of_squares(&column, 1 / LIFT);
    else
        squares.sums[MEDIUM_SQUARES] = sum;
    return squares;
}

// A long double has the range for the square of any double, so tau and the scale are worked out
// from a beta that has all of its digits even when the column is subnormal.
Reflector reflector_of(ElementType type, Scalar head, Squares tail, double negligible)
{
    long double re = creal(head), im = cimag(head), lift_squared = (long double)LIFT * LIFT;
    long double squared = tail.sums[SMALL_SQUARES] / lift_squared + tail.sums[MEDIUM_SQUARES] +
                          tail.sums[LARGE_SQUARES] * lift_squared;
    bool drops_tail = squared <= (long double)negligible * negligible;
    squared = drops_tail ? 0 : squared;
    if (drops_tail && im == 0)
        return (Reflector){creal(head), 1, 0, 0};
    long double beta = -copysignl(sqrtl(re * re + im * im + squared), re);
    double lift = fabsl(beta) < LEAST_SUM ? LIFT : fabsl(beta) > MOST_SUM ? 1 / LIFT : 1;
    long double divisor = ((re - beta) * (re - beta) + im * im) * lift;
    return (Reflector){
        (double)beta, lift,
        element_round(type, scalar_make((double)((beta - re) / beta), (double)(-im / beta))),
        drops_tail ? 0 : scalar_make((double)((re - beta) / divisor), (double)(-im / divisor))};
}

void reflector_scale_tail(const Reflector *reflector, View tail)
{
    if (reflector->lift != 1)
        view_scale_columns(tail, reflector->lift);
    view_scale_columns(tail, reflector->scale);
}
