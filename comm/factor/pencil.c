#include "comm/factor/pencil.h"

#include <math.h>

#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

// A block this small is treated as a full matrix, in a copy.
enum { LEAF = 256 };

static Matrix diagonal_block(const Executor *executor, const Matrix *matrix, Range range)
{
    return matrix_block(matrix, executor->world->rank, range, range);
}

// A block that lies inside the triangle.
static Matrix full_block(const Executor *executor, const Matrix *matrix, Range rows, Range cols)
{
    Matrix whole = matrix_as(matrix, FORM_PLAIN, WHOLE);
    return matrix_block(&whole, executor->world->rank, rows, cols);
}

static Matrix full_like(Executor *executor, const Matrix *like)
{
    Matrix whole = matrix_as(like, FORM_PLAIN, WHOLE);
    return executor_matrix(executor, &whole, whole.layout);
}

static void copy_triangle_back(Executor *executor, const Matrix *a, const Matrix *full)
{
    Matrix triangle = matrix_as(full, a->form, a->triangle.side);
    executor_move(executor, a, 0, 1, &triangle);
}

static void multiply(Executor *executor, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c)
{
    Gemm gemm = {alpha, beta, {a, b, c}};
    if (gemm_is_in_place(&gemm))
        multiply_triangular(executor, &gemm);
    else
        level3_multiply(executor, &gemm, false);
}

static void reduce_leaf(Executor *executor, const Matrix *a, const Matrix *l, bool inverts)
{
    Scratch before = executor->scratch;
    Matrix full = full_like(executor, a), adjoint = matrix_adjoint(l);
    executor_expand(executor, &full, a);
    if (inverts) {
        solve_left(executor, 1, l, &full);
        solve_right(executor, 1, &adjoint, &full);
    } else {
        multiply(executor, 1, adjoint, full, 0, full);
        multiply(executor, 1, full, *l, 0, full);
    }
    copy_triangle_back(executor, a, &full);
    executor_make_diagonal_real(executor, a);
    executor->scratch = before;
}

// With Y = L21 A11 / 2:  A21 += sign Y;  A22 += sign (L21 A21^H + A21 L21^H);  A21 += sign Y
static void update_beyond(Executor *executor, double sign, Matrix a11, Matrix a21, Matrix l21,
                          Matrix a22)
{
    Scratch before = executor->scratch;
    Matrix y = executor_matrix(executor, &a21, a21.layout);
    multiply(executor, 0.5, l21, a11, 0, y);
    level3_add(executor, &a21, 1, sign, &y);
    level3_multiply(executor, &(Gemm){sign, 1, {l21, matrix_adjoint(&a21), a22}}, true);
    level3_add(executor, &a21, 1, sign, &y);
    executor->scratch = before;
}

// Two solves on a full copy take twice the flops of the updates, but fewer bytes and far fewer
// messages. Between nodes that pays while a rank's part is small.
static bool reduces_at_once(const Executor *executor, const Matrix *a)
{
    enum { LONGEST_SIDE_OF_A_PART = 512 };
    const World *world = executor->world;
    return world->nodes.count > 1 && executor_has_room_to_copy(executor, a) &&
           (double)matrix_rows(a) <= LONGEST_SIDE_OF_A_PART * sqrt(world->size);
}

// Every large operation is an update of rank LEAF. The blocks are 0, before the step; 1, in it;
// and 2, after it.
void reduce_pencil(Executor *executor, const Matrix *a, const Matrix *factor, bool inverts)
{
    Matrix lower = matrix_as_lower(a), l = matrix_as_lower(factor);
    if (inverts && reduces_at_once(executor, a)) {
        reduce_leaf(executor, &lower, &l, true);
        return;
    }
    for (int64_t first = 0, n = matrix_rows(a); first < n; first += LEAF) {
        Range done = {0, first}, step = {first, min64(n, first + LEAF)}, rest = {step.end, n};
        Matrix a11 = diagonal_block(executor, &lower, step),
               l11 = diagonal_block(executor, &l, step);
        Matrix a10 = full_block(executor, &lower, step, done),
               a20 = full_block(executor, &lower, rest, done);
        Matrix a21 = full_block(executor, &lower, rest, step), l11_adjoint = matrix_adjoint(&l11);
        if (inverts) {
            Matrix l21 = full_block(executor, &l, rest, step);
            solve_left(executor, 1, &l11, &a10);
            multiply(executor, -1, l21, a10, 1, a20);
            reduce_leaf(executor, &a11, &l11, true);
            solve_right(executor, 1, &l11_adjoint, &a21);
            update_beyond(executor, -1, a11, a21, l21, diagonal_block(executor, &lower, rest));
        } else {
            // The same update, transposed.
            Matrix l10 = full_block(executor, &l, step, done),
                   a00 = diagonal_block(executor, &lower, done);
            update_beyond(executor, 1, matrix_transposed(&a11), matrix_transposed(&a10),
                          matrix_transposed(&l10), matrix_transposed(&a00));
            multiply(executor, 1, l11_adjoint, a10, 0, a10);
            reduce_leaf(executor, &a11, &l11, false);
            multiply(executor, 1, a21, l10, 1, a20);
            multiply(executor, 1, a21, l11, 0, a21);
        }
    }
}
