// Finds one root of a secular equation by rational interpolation with the two nearest poles, as in
// Ren-Cang Li's "Solving secular equations stably and efficiently" (1993). That takes about four
// passes over the poles. Interpolation alone can stall, so the root is also kept in a bracket,
// which is halved whenever a step leaves it or too many steps have gone by.
#include "kernels/eigen/roots.h"

#include <float.h>
#include <math.h>

#include "kernels/matrix/simd.h"

// The terms of the equation fall into four groups, by where their poles lie.
enum { FAR_LEFT, LEFT, RIGHT, FAR_RIGHT, GROUPS };
enum { STEPS_BEFORE_BISECTING = 12 };

typedef struct {
    const SecularEquation *equation;
    int64_t left; // the lower of the two nearest poles
    bool is_last; // the root lies beyond both
    Root root;
    // evaluate() sets the fields below for the present estimate of the root.
    double terms[GROUPS], slopes[GROUPS];
    double value, magnitude; // the sum of the terms with 1 / rho, and of their absolute values
} Search;

static double distance_to(const Search *search, int64_t pole)
{
    return search->equation->poles[pole] - search->root.origin - search->root.offset;
}

SIMD_CLONES static void evaluate(Search *search)
{
    const double *poles = search->equation->poles, *z = search->equation->z;
    const int64_t left = search->left;
    const int64_t starts[GROUPS + 1] = {0, left, left + 1, left + 2, search->equation->count};
    const Root root = search->root;
    search->value = search->magnitude = 1 / search->equation->rho;
    for (int group = 0; group < GROUPS; group++) {
        double sum = 0, slope = 0;
#pragma omp simd reduction(+ : sum, slope)
        for (int64_t pole = starts[group]; pole < starts[group + 1]; pole++) {
            double ratio = z[pole] / (poles[pole] - root.origin - root.offset);
            sum += ratio * z[pole];
            slope += ratio * ratio;
        }
        search->terms[group] = sum;
        search->slopes[group] = slope;
        search->value += sum;
        search->magnitude += fabs(sum);
    }
}

// Solves constant + weights[0] / (places[0] - x) + weights[1] / (places[1] - x) = 0, given as the
// quadratic constant x^2 - linear x + product = 0. The root between the places is the one with the
// minus sign, and the root beyond them has the plus sign.
static double solve_quadratic(double constant, double linear, double product, bool is_last)
{
    double radical = sqrt(fabs(linear * linear - 4 * product * constant)) * (is_last ? 1 : -1);
    return (linear < 0) == (radical < 0) ? (linear + radical) / (2 * constant)
                                         : 2 * product / (linear - radical);
}

// Keeps the two nearest poles exact, and takes all other terms as constant.
static double first_guess(const Search *search)
{
    const SecularEquation *equation = search->equation;
    const double *z = equation->z + search->left, *poles = equation->poles + search->left;
    double constant = 1 / equation->rho + search->terms[FAR_LEFT] + search->terms[FAR_RIGHT];
    double low = poles[0] - search->root.origin, high = poles[1] - search->root.origin;
    return solve_quadratic(constant, constant * (low + high) + z[0] * z[0] + z[1] * z[1],
                           z[0] * z[0] * high + z[1] * z[1] * low, search->is_last);
}

// Fits two poles and a constant to the value and the slope. With `fixes_weight` the pole at the
// origin keeps its own weight. Otherwise each pole stands for all those on its side, which Li calls
// the middle way.
static double next_guess(const Search *search, bool fixes_weight)
{
    const double *slopes = search->slopes;
    double low = distance_to(search, search->left), high = distance_to(search, search->left + 1);
    double on_left = slopes[FAR_LEFT] + slopes[LEFT], on_right = slopes[RIGHT] + slopes[FAR_RIGHT];
    if (fixes_weight && search->root.origin == search->equation->poles[search->left]) {
        on_left = slopes[LEFT];
        on_right += slopes[FAR_LEFT];
    } else if (fixes_weight) {
        on_left += slopes[FAR_RIGHT];
        on_right = slopes[RIGHT];
    }
    return search->root.offset +
           solve_quadratic(search->value - low * on_left - high * on_right,
                           (low + high) * search->value - low * high * (on_left + on_right),
                           low * high * search->value, search->is_last);
}

// Chooses the origin, and returns the offset that is farthest from it.
static double start(Search *search)
{
    const SecularEquation *equation = search->equation;
    const double *poles = equation->poles + search->left;
    double reach = 0;
    for (int64_t pole = 0; pole < equation->count && search->is_last; pole++)
        reach += 2 * equation->rho * equation->z[pole] * equation->z[pole];
    reach = search->is_last ? reach : (poles[1] - poles[0]) / 2;
    search->root = (Root){poles[search->is_last], search->is_last ? reach / 4 : reach};
    evaluate(search);
    if (!search->is_last && search->value < 0)
        search->root = (Root){poles[1], reach = -reach};
    return reach;
}

Root secular_root(const SecularEquation *equation, int64_t index)
{
    const double *z = equation->z,
                 tolerance = (4 + sqrt((double)equation->count) / 4) * DBL_EPSILON;
    if (equation->count == 1)
        return (Root){equation->poles[0], equation->rho * z[0] * z[0]};
    bool is_last = index + 1 == equation->count, fixes_weight = true;
    Search search = {equation, index - is_last, .is_last = is_last};
    double reach = start(&search), sign = copysign(1, reach), weight = z[index + (reach < 0)];
    // `least` and `most` bracket |offset|. The root cannot be nearer to the origin than `least`,
    // because there the origin's term outweighs all terms of the other sign.
    double least = fmin(weight * weight / search.magnitude, fabs(reach)) / 2, most = fabs(reach);
    double size = sign * first_guess(&search);
    for (int step = 0; most - least > DBL_EPSILON * most; step++) {
        double earlier = search.value;
        // Offsets span many powers of ten, so the middle is the geometric one.
        if (!(size >= least && size <= most) || (step >= STEPS_BEFORE_BISECTING && step % 2))
            size = sqrt(least) * sqrt(most);
        search.root.offset = sign * size;
        evaluate(&search);
        if (fabs(search.value) <= tolerance * search.magnitude ||
            (step >= STEPS_BEFORE_BISECTING && step % 2 && !(size > least && size < most)))
            break;
        *(sign * search.value < 0 ? &least : &most) = size;
        fixes_weight ^= step > 0 && search.value / earlier > 0.1;
        size = sign * next_guess(&search, fixes_weight);
    }
    return search.root;
}
