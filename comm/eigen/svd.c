#include "comm/eigen/svd.h"

#include <math.h>

#include "comm/eigen/heev.h"
#include "comm/eigen/polar.h"
#include "comm/factor/nearness.h"
#include "comm/factor/qr.h"
#include "comm/factor/scaling.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

typedef struct {
    double *entries;
    int64_t count;
    Polar polar;
    double scale; // that A has been multiplied by
} Reals;

// Rounding must not put two that are nearly equal out of order.
static void make_singular_values(void *data)
{
    const Reals *job = data;
    double before = INFINITY;
    for (double *value = job->entries; value < job->entries + job->count; value++)
        *value = before = fmin(before, polar_singular_value(job->polar, *value) / job->scale);
}

static void make_signs(void *data)
{
    const Reals *job = data;
    for (double *entry = job->entries; entry < job->entries + job->count; entry++)
        *entry = copysign(1, *entry);
}

// The triangle in the QR of R V is diagonal up to rounding, with the singular values or their
// negatives on it. `spare` is overwritten.
static void find_left_vectors(Executor *executor, const Matrix *r, const Matrix *v,
                              const Matrix *spare, const Matrix *u)
{
    Range all = {0, matrix_cols(v)};
    Matrix top = matrix_block(u, executor->world->rank, all, all);
    char *tau = executor_bytes(executor, all.end * ELEMENTS[v->view.type].size);
    Reals signs = {executor_bytes(executor, all.end * (int64_t)sizeof(double)), .count = all.end};
    Reflectors q = qr_reflectors(executor, spare, tau);
    executor_move(executor, spare, 0, 1, v);
    multiply_triangular(executor, &(Gemm){1, 0, {*r, *spare, *spare}});
    factor_qr(executor, spare, tau);
    find_diagonal(executor, spare, signs.entries);
    executor_compute(executor, make_signs, &signs);
    executor_scale(executor, u, 0);
    form_q(executor, &q, &top);
    scale_columns(executor, &top, signs.entries);
}

// `v` is cyclic, and `u` needs it.
static void decompose_tall(Executor *executor, const Matrix *a, double *values, const Matrix *u,
                           const Matrix *v)
{
    int64_t order = matrix_cols(a);
    char *tau = executor_bytes(executor, order * ELEMENTS[a->view.type].size);
    Matrix r = qr_triangle(executor, a),
           h = executor_cyclic_matrix(executor, a->view.type, order, order);
    Matrix hermitian = matrix_as(&h, FORM_HERMITIAN, LOWER);
    Reflectors q = qr_reflectors(executor, a, tau);
    Reals found = {values, order, .scale = scale_into_range(executor, a)};
    factor_qr(executor, a, tau);
    found.polar = find_polar_factor(executor, &r, &h);
    solve_eigenproblem(executor, &hermitian, &(Eigenpairs){{0, order}, values, v});
    executor_compute(executor, make_singular_values, &found);
    if (u) {
        find_left_vectors(executor, &r, v, &h, u);
        apply_reflectors(executor, &q, true, false, u);
    }
}

static void verify_decomposition(Executor *executor, const Matrix *a, const double *values,
                                 const Matrix *u, const Matrix *v)
{
    Matrix scaled = executor_keep(executor, u), product = executor_matrix(executor, a, a->layout);
    scale_columns(executor, &scaled, values);
    level3_multiply(executor, &(Gemm){1, 0, {scaled, matrix_adjoint(v), product}}, false);
    verify_nearness(executor, &product, a, a, "U S VT - A");
    verify_orthogonality(executor, u, "the orthogonality of the singular vectors");
    verify_orthogonality(executor, v, "the orthogonality of the singular vectors");
}

// The adjoint of a wide matrix is tall, with U and V swapped.
void find_singular_values(Executor *executor, const Matrix *a, double *values, const Matrix *u,
                          const Matrix *vt)
{
    Matrix tall = as_tall(executor, a), initial = executor_keep(executor, &tall), left, right;
    bool is_wide = matrix_rows(a) < matrix_cols(a), verifies = executor->verifies;
    bool finds_left = verifies || (is_wide ? vt : u), finds_right = verifies || u || vt;
    int64_t order = matrix_cols(&tall);
    if (finds_left)
        left = u && !is_wide
                   ? *u
                   : executor_cyclic_matrix(executor, a->view.type, matrix_rows(&tall), order);
    if (finds_right)
        right = executor_cyclic_matrix(executor, a->view.type, order, order);
    Scratch before = executor->scratch;
    executor->verifies = false;
    decompose_tall(executor, &tall, values, finds_left ? &left : NULL, finds_right ? &right : NULL);
    executor->verifies = verifies;
    executor->scratch = before;
    if (verifies)
        verify_decomposition(executor, &initial, values, &left, &right);
    if (u && is_wide)
        executor_move(executor, u, 0, 1, &right);
    if (vt) {
        Matrix adjoint = matrix_adjoint(is_wide ? &left : &right);
        executor_move(executor, vt, 0, 1, &adjoint);
    }
}
