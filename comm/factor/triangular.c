#include "comm/factor/triangular.h"

#include "comm/factor/borrow.h"
#include "comm/factor/fan_in.h"
#include "comm/factor/fetch.h"
#include "comm/summa/level3.h"

enum { SHORTEST_LEAF = 256, MOST_LEAVES = 32, LEAF_OVER_SIDES = 8, MOST_SIDES_FOR_FAN_IN = 32 };

// X1 = B1 inverse(T11)
static void solve_columns(Sweep *sweep, Range step)
{
    const Matrix *triangle = sweep->rule.panels[ROW_PANEL].source;
    fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
    fetch_diagonal(sweep, triangle, step);
    solve_from_right(sweep->tools.product, sweep->shares[COLUMN_PANEL].view, sweep->diagonal.view,
                     triangle->triangle.side, triangle->form == FORM_UNIT,
                     sweep->tools.for_solving);
}

// B2 -= X1 T12
static void fetch_rows_of_triangle(Sweep *sweep, Range step)
{
    fetch_expanded_share(sweep, ROW_PANEL, sweep->rule.panels[ROW_PANEL].source, step);
}

static void sweep_solve(Executor *executor, Scalar alpha, const Matrix *triangle, const Matrix *x)
{
    sweep_run(executor, x,
              (SweepRule){{{solve_columns, SPAN_ALL, SOLVED, x, .is_stored = true},
                           {fetch_rows_of_triangle, SPAN_AFTER_STEP, .source = triangle}},
                          .extent = matrix_cols(x),
                          .alpha = -alpha,
                          .backward = triangle->triangle.side == LOWER});
}

// [B1 B2] = [0 B2] + alpha B1 [T11 T12], where B2 is done but for the terms of the steps to come.
static void take_columns(Sweep *sweep, Range step)
{
    Matrix b1 = panel_block(sweep, COLUMN_PANEL, &sweep->target, step);
    fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
    executor_scale(sweep->executor, &b1, 0);
}

static void sweep_multiply(Executor *executor, Scalar alpha, const Matrix *triangle,
                           const Matrix *b)
{
    sweep_run(executor, b,
              (SweepRule){{{take_columns, SPAN_ALL, .source = b},
                           {fetch_rows_of_triangle, SPAN_THROUGH_STEP, .source = triangle}},
                          .extent = matrix_cols(b),
                          .alpha = alpha,
                          triangle->triangle.side == UPPER,
                          .skips_zeros = true});
}

// X1 = B1 inverse(T11);  X2 = (B2 - X1 T12) inverse(T22). A product goes the other way round:
// B2 = B2 T22 + B1 T12;  B1 = B1 T11.
static void by_halves(Executor *executor, bool solves, Scalar alpha, const Matrix *triangle,
                      const Matrix *b, int64_t leaf)
{
    int64_t n = matrix_cols(b), middle = round_up(n / 2, min64(leaf, SHORTEST_LEAF / 4));
    if (n <= leaf) {
        Scratch before = executor->scratch;
        Matrix x = borrow_cyclic(executor, b);
        (solves ? sweep_solve : sweep_multiply)(executor, alpha, triangle, &x);
        borrow_give_back(executor, &x, b);
        executor->scratch = before;
        return;
    }
    int rank = executor->world->rank;
    bool lower = triangle->triangle.side == LOWER;
    Range halves[] = {{0, middle}, {middle, n}}, order[] = {halves[lower], halves[!lower]};
    Matrix whole = matrix_as(triangle, FORM_PLAIN, WHOLE), t[2], x[2];
    for (int half = 0; half < 2; half++) {
        t[half] = matrix_block(triangle, rank, order[half], order[half]);
        x[half] = matrix_block(b, rank, (Range){0, matrix_rows(b)}, order[half]);
    }
    by_halves(executor, solves, alpha, &t[!solves], &x[!solves], leaf);
    level3_multiply(executor,
                    &(Gemm){solves ? -alpha : alpha,
                            1,
                            {x[0], matrix_block(&whole, rank, order[0], order[1]), x[1]}},
                    false);
    by_halves(executor, solves, alpha, &t[solves], &x[solves], leaf);
}

// A sweep sends the whole triangle around. With few rows of B that is most of its time, so only
// blocks on the diagonal are swept, and multiplies leave the rest where it lies.
static int64_t leaf_for(const Matrix *b)
{
    return max64(max64(SHORTEST_LEAF, ceil_div(matrix_cols(b), MOST_LEAVES) + SHORTEST_LEAF / 4),
                 LEAF_OVER_SIDES * matrix_rows(b));
}

void multiply_triangular(Executor *executor, const Gemm *gemm)
{
    Scratch before = executor->scratch;
    Operand side = gemm_triangular(gemm);
    const Matrix *b = &gemm->of[OPERAND_C], *triangle = &gemm->of[side];
    Matrix initial = executor_keep(executor, b),
           turned[] = {matrix_transposed(triangle), matrix_transposed(b)};
    const Matrix *x = side == OPERAND_A ? &turned[1] : b;
    // Leaves of one entry have no zeros, which would turn an inf or NaN of B into a NaN in entries
    // that do not depend on it.
    if (gemm->alpha == 0)
        executor_scale(executor, b, 0);
    else
        by_halves(executor, false, gemm->alpha, side == OPERAND_A ? &turned[0] : triangle, x,
                  executor->meets_non_finite ? 1 : leaf_for(x));
    Claim claim = level3_claim(gemm, &initial);
    level3_verify(executor, &claim);
    executor->scratch = before;
}

void solve_right(Executor *executor, Scalar alpha, const Matrix *triangle, const Matrix *b)
{
    Scratch before = executor->scratch;
    executor_scale(executor, b, alpha);
    if (alpha == 0)
        return;
    Matrix initial = executor_keep(executor, b);
    by_halves(executor, true, 1, triangle, b, leaf_for(b));
    level3_verify_factors(executor, b, triangle, &initial);
    executor->scratch = before;
}

void solve_left(Executor *executor, Scalar alpha, const Matrix *triangle, const Matrix *b)
{
    Matrix triangle_transposed = matrix_transposed(triangle), b_transposed = matrix_transposed(b);
    solve_right(executor, alpha, &triangle_transposed, &b_transposed);
}

void solve_triangular(Executor *executor, const Gemm *gemm)
{
    Operand side = gemm_triangular(gemm);
    (side == OPERAND_A ? solve_left : solve_right)(executor, gemm->alpha, &gemm->of[side],
                                                   &gemm->of[OPERAND_C]);
}

void solve_with_factor(Executor *executor, const Matrix *factor, const Matrix *b)
{
    Matrix turned = matrix_transposed(factor), x = matrix_transposed(b);
    if (matrix_rows(&x) > MOST_SIDES_FOR_FAN_IN || matrix_cols(&x) <= leaf_for(&x)) {
        solve_left(executor, 1, factor, b);
        return;
    }
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, &x);
    solve_by_fan_in(executor, &turned, &x);
    level3_verify_factors(executor, &x, &turned, &initial);
    executor->scratch = before;
}

void solve_with_cholesky(Executor *executor, const Matrix *factor, const Matrix *b)
{
    Matrix stored = matrix_as(factor, FORM_PLAIN, factor->triangle.side);
    Matrix lower = stored.triangle.side == LOWER ? stored : matrix_adjoint(&stored),
           upper = matrix_adjoint(&lower);
    solve_with_factor(executor, &lower, b);
    solve_with_factor(executor, &upper, b);
}

static int64_t first_failure(World *world, int64_t mine)
{
    int64_t earliness = mine > 0 ? INT64_MAX - mine : 0;
    world_maximum(world, &earliness, 1);
    return earliness > 0 ? INT64_MAX - earliness : 0;
}

int64_t own_zero_on_diagonal(const Matrix *triangle)
{
    Part part = triangle->part;
    for (int64_t col = 0; col < triangle->view.cols && triangle->form != FORM_UNIT; col++) {
        int64_t index = axis_global(part.cols, col);
        if (axis_owner(part.rows, index) == part.rows.me &&
            view_entry(triangle->view, axis_count_below(part.rows, index), col) == 0)
            return index + 1;
    }
    return 0;
}

typedef struct {
    World *world;
    const Matrix *triangle;
    int64_t info;
} ZeroSearch;

static void search_diagonal(void *data)
{
    ZeroSearch *search = data;
    search->info = first_failure(search->world, own_zero_on_diagonal(search->triangle));
}

int64_t find_zero_on_diagonal(Executor *executor, const Matrix *triangle)
{
    ZeroSearch search = {executor->world, triangle, 0};
    if (triangle->form != FORM_UNIT)
        executor_compute(executor, search_diagonal, &search);
    return search.info;
}

// A11 = L11 L11^H and L21 = A21 inverse(L11^H), where every maker factors A11. To agree on a
// breakdown all ranks must wait for each other, so they do that only after steps 1, 2, 4, 8 and so
// on, and after the last. Until then, a maker that has met one publishes zeros.
static void cholesky_columns(Sweep *sweep, Range step)
{
    int64_t *info = sweep->rule.data;
    View l11 = sweep->diagonal.view, l21 = sweep->shares[COLUMN_PANEL].view;
    fetch_diagonal(sweep, &sweep->target, step);
    fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
    int64_t done =
        sweep_is_maker(sweep) && *info == 0 ? decompose_cholesky(&sweep->tools, l11) : l11.cols;
    if (done < l11.cols)
        *info = step.first + done + 1;
    if (*info == 0)
        solve_from_right(sweep->tools.product, l21, view_adjoint(l11), UPPER, false,
                         sweep->tools.for_solving);
    else
        view_scale(l21, 0, 1);
    store_diagonal(sweep, step);
    if (step.end == sweep->rule.extent || (sweep->index & (sweep->index + 1)) == 0)
        sweep->ends = (*info = first_failure(sweep->executor->world, *info)) > 0;
}

int64_t factor_cholesky(Executor *executor, const Matrix *a)
{
    Scratch before = executor->scratch;
    Matrix lower = matrix_as_lower(a), hermitian = matrix_as(&lower, FORM_HERMITIAN, LOWER);
    Matrix initial = executor_keep(executor, &hermitian), l = borrow_cyclic(executor, &lower);
    int64_t info = 0;
    sweep_run(executor, &l,
              (SweepRule){{{cholesky_columns, SPAN_AFTER_STEP, FACTORED, &l, .is_stored = true},
                           {mirror_share, .span = SPAN_AFTER_STEP}},
                          .extent = matrix_rows(a),
                          .alpha = -1,
                          .data = &info});
    borrow_give_back(executor, &l, &lower);
    Matrix adjoint = matrix_adjoint(&lower);
    if (info == 0)
        level3_verify_factors(executor, &lower, &adjoint, &initial);
    executor->scratch = before;
    return info;
}
