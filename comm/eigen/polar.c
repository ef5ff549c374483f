#include "comm/eigen/polar.h"

#include <math.h>

#include "comm/factor/inverse.h"
#include "comm/factor/qr.h"
#include "comm/factor/scaling.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

static const double NEAR_ENOUGH = 0.99;
// Cholesky's method loses as many digits as c has.
static const double LARGEST_C_FOR_CHOLESKY = 100;

enum { MOST_STEPS = 6 };

// x -> x (a + b x^2) / (1 + c x^2)
typedef struct {
    double a, b, c;
} Weights;

// Those that take [least, 1] nearest to 1.
static Weights weights_for(double least)
{
    double square = least * least, d = cbrt(4 * (1 - square) / (square * square)),
           root = sqrt(1 + d);
    double a = root + sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2,
           b = (a - 1) * (a - 1) / 4;
    return (Weights){a, b, a + b - 1};
}

static double mapped(Weights weights, double x)
{
    return x * (weights.a + weights.b * x * x) / (1 + weights.c * x * x);
}

// The steps that bring a singular value of `least` near enough to 1. Returns how many they are.
static int list_steps(double least, Weights steps[MOST_STEPS])
{
    int count = 0;
    for (; count < MOST_STEPS && least < NEAR_ENOUGH; count++) {
        steps[count] = weights_for(least);
        least = mapped(steps[count], least);
    }
    return count;
}

// With [sqrt(c) X; I] = [Q1; Q2] R, the product Q1 Q2^H is sqrt(c) X inverse(I + c X^H X).
static void step_by_qr(Executor *executor, Weights weights, const Matrix *x)
{
    int rank = executor->world->rank;
    Range all = {0, matrix_rows(x)}, below = {all.end, 2 * all.end};
    Matrix stack = executor_cyclic_matrix(executor, x->view.type, below.end, all.end),
           q = executor_matrix(executor, &stack, stack.layout);
    Matrix top = matrix_block(&stack, rank, all, all),
           bottom = matrix_block(&stack, rank, below, all);
    char *tau = executor_bytes(executor, all.end * ELEMENTS[x->view.type].size);
    Reflectors reflectors = qr_reflectors(executor, &stack, tau);
    executor_move(executor, &top, 0, sqrt(weights.c), x);
    executor_identity(executor, &bottom);
    reflectors.bandwidth = all.end;
    factor_banded_qr(executor, &stack, tau, all.end);
    form_q(executor, &reflectors, &q);
    top = matrix_block(&q, rank, all, all);
    bottom = matrix_block(&q, rank, below, all);
    bottom = matrix_as(&bottom, FORM_PLAIN, UPPER);
    multiply_triangular(executor, &(Gemm){1, 0, {top, matrix_adjoint(&bottom), top}});
    executor_move(executor, x, weights.b / weights.c,
                  (weights.a - weights.b / weights.c) / sqrt(weights.c), &top);
}

static void step_by_cholesky(Executor *executor, Weights weights, const Matrix *x,
                             const Matrix *spare)
{
    Matrix copy = executor_matrix(executor, x, x->layout);
    Matrix l = matrix_as(spare, FORM_PLAIN, LOWER), l_adjoint = matrix_adjoint(&l);
    executor_identity(executor, spare);
    level3_multiply(
        executor,
        &(Gemm){weights.c, 1, {matrix_adjoint(x), *x, matrix_as(spare, FORM_HERMITIAN, LOWER)}},
        false);
    factor_cholesky(executor, &l);
    executor_move(executor, &copy, 0, 1, x);
    solve_right(executor, 1, &l_adjoint, &copy);
    solve_right(executor, 1, &l, &copy);
    executor_move(executor, x, weights.b / weights.c, weights.a - weights.b / weights.c, &copy);
}

Polar find_polar_factor(Executor *executor, const Matrix *r, const Matrix *h)
{
    Scratch before = executor->scratch;
    Matrix x = executor_matrix(executor, h, h->layout), inverse = matrix_as(h, FORM_PLAIN, UPPER);
    // A rehearsal keeps these first values, which are a random matrix's and take steps of both
    // kinds.
    double largest = 1, norm = 1, norm_of_inverse = 1e5;
    executor_expand(executor, &x, r);
    find_largest(executor, &x, &largest);
    largest = largest > 0 ? largest : 1;
    executor_scale(executor, &x, 1 / largest);
    find_norm(executor, &x, &norm);
    norm = fmax(norm, 1);
    executor_scale(executor, &x, 1 / norm);
    executor_move(executor, &inverse, 0, 1, &x);
    invert_triangle(executor, &inverse);
    find_norm(executor, &inverse, &norm_of_inverse);
    Polar polar = {largest * norm, fmax(0.9 / norm_of_inverse, ELEMENTS[r->view.type].roundoff)};
    Scratch with_x = executor->scratch;
    Weights steps[MOST_STEPS];
    for (int step = 0, count = list_steps(polar.least, steps); step < count; step++) {
        Weights weights = steps[step];
        if (weights.c > LARGEST_C_FOR_CHOLESKY)
            step_by_qr(executor, weights, &x);
        else
            step_by_cholesky(executor, weights, &x, h);
        executor->scratch = with_x;
    }
    Matrix adjoint = matrix_adjoint(&x);
    executor_move(executor, h, 0, -1, &adjoint);
    multiply_triangular(executor, &(Gemm){1, 0, {*h, *r, *h}});
    executor->scratch = before;
    return polar;
}

// The steps' function varies so little that each round gains nearly a digit.
double polar_singular_value(Polar polar, double eigenvalue)
{
    enum { ROUNDS = 24 };
    Weights steps[MOST_STEPS];
    int count = list_steps(polar.least, steps);
    double value = fmax(0, -eigenvalue);
    for (int round = 0; round < ROUNDS && eigenvalue < 0; round++) {
        double x = fmax(value / polar.size, polar.least);
        for (int step = 0; step < count; step++)
            x = mapped(steps[step], x);
        value = -eigenvalue / x;
    }
    return value;
}
