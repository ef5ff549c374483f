#include "comm/factor/qr.h"

#include <math.h>

#include "comm/factor/borrow.h"
#include "comm/factor/fetch.h"
#include "comm/factor/nearness.h"
#include "kernels/eigen/two_sided.h"
#include "kernels/factor/columns.h"
#include "kernels/factor/householder.h"

enum { LEAF = 8 };

// A maker's share of a panel. The columns that are done hold V with its zeros and ones, and their
// entries of R wait in `top`.
typedef struct {
    Sweep *sweep;
    Qr *job;
    View view, top;
    Axis rows;
    int64_t first; // the panel's first column in the matrix
} Share;

void qr_arrange(void *qr, const ProductSpec *spec, Arena *arena)
{
    Qr *job = qr;
    reflecting_arrange(&job->reflecting, spec, arena);
    consensus_arrange(&job->consensus, job->world, arena);
    job->top = arena_take(arena, view_padded_rows(spec->type, spec->longest_depth) *
                                     spec->longest_depth * ELEMENTS[spec->type].size);
}

static void add_doubles(void *total, const void *item, int64_t bytes)
{
    View sum = view_dense(total, FLOAT64, bytes / (int64_t)sizeof(double), 1);
    view_accumulate(sum, 1, 1, view_dense((void *)item, FLOAT64, sum.rows, 1));
}

static void add_floats(void *total, const void *item, int64_t bytes)
{
    View sum = view_dense(total, FLOAT32, bytes / (int64_t)sizeof(float), 1);
    view_accumulate(sum, 1, 1, view_dense((void *)item, FLOAT32, sum.rows, 1));
}

View qr_inner_product(Qr *job, View left, View right)
{
    View sum = view_dense(job->reflecting.squares[0], left.type, left.cols, right.cols);
    product_run(&job->reflecting.inner, 1, panel_of(view_adjoint(left)),
                panel_of(view_transpose(right)), 0, sum, NULL);
    for (int64_t done = 0; done < view_bytes(sum); done += NOTICE_BYTES)
        consensus_reach(&job->consensus, sum.data + done,
                        min64(NOTICE_BYTES, view_bytes(sum) - done),
                        ELEMENTS[sum.type].single ? add_floats : add_doubles);
    return sum;
}

// The local rows from the panel's row `row` on.
static View block_from(const Share *share, int64_t row, Range cols)
{
    return view_block(share->view, axis_count_below(share->rows, row), cols.first, share->view.rows,
                      range_length(cols));
}

// What a column's reflector needs from all makers. The leaf's later columns have their heads in the
// reflector's row, and `dots` are their products with the tail below that.
typedef struct {
    Squares tail;
    Scalar heads[LEAF], dots[LEAF];
} Sums;

static void find_dots(Scalar *dots, View columns, View vector)
{
    Scalar room[LEAF] = {0};
    if (columns.rows > 0)
        two_sided_product(&(TwoSided){columns, .w = vector.data, .z = (char *)room}, 1, NULL);
    for (int64_t col = 0; col < columns.cols; col++)
        dots[col] = element_load(columns.type, (char *)room + col * ELEMENTS[columns.type].size);
}

// Taking the products before the tail is scaled saves a sum over the makers, unless they leave the
// type's range.
static bool are_in_range(const Sums *sums, int64_t count, const Reflector *reflector,
                         ElementType type)
{
    bool are = reflector->lift == 1;
    for (int64_t col = 0; col < count; col++) {
        double size = fabs(creal(sums->dots[col])) + fabs(cimag(sums->dots[col]));
        are &= isfinite(size) && size > sqrt(ELEMENTS[type].smallest);
    }
    return are;
}

static void reflect_column(const Share *share, int64_t col, int64_t end)
{
    ElementType type = share->view.type;
    Range own = {col, col + 1}, later = {col + 1, end};
    View tail = block_from(share, col + 1, own), column = block_from(share, 0, own);
    View v = block_from(share, col, own), rest = block_from(share, col, later);
    int64_t above = column.rows - v.rows;
    Sums sums = {.tail = column_squares(tail)};
    for (int64_t index = 0; col + index < end && v.rows > tail.rows; index++)
        sums.heads[index] = view_entry(share->view, above, col + index);
    find_dots(sums.dots, block_from(share, col + 1, later), tail);
    consensus_reach(&share->job->consensus, &sums, sizeof sums, add_doubles);
    Reflector reflector = reflector_of(type, sums.heads[0], sums.tail, 0);
    reflector_scale_tail(&reflector, tail);
    view_copy(view_block(share->top, 0, col, above, 1), view_block(column, 0, 0, above, 1));
    view_scale_columns(view_block(column, 0, 0, above, 1), 0);
    if (v.rows > tail.rows) {
        element_store(type, view_at(share->top, above, col), reflector.beta);
        element_store(type, v.data, reflector.tau != 0);
    }
    element_store(type, share->job->tau + (share->first + col) * ELEMENTS[type].size,
                  reflector.tau);
    if (!are_in_range(&sums, rest.cols, &reflector, type)) {
        find_dots(sums.dots, block_from(share, col + 1, later), tail);
        consensus_reach(&share->job->consensus, sums.dots, sizeof sums.dots, add_doubles);
        reflector.scale = 1;
    }
    for (int64_t index = 0; index < rest.cols; index++)
        column_eliminate(
            view_block(rest, 0, index, rest.rows, 1), v,
            &(Scalar){conj(reflector.tau) *
                      (sums.heads[index + 1] + conj(reflector.scale * sums.dots[index]))});
}

// [A1 A2] = Q1 [R11 R12; 0 A22], and then the same for A22.
static void factor_by_halves(const Share *share, Range cols)
{
    if (range_length(cols) <= LEAF) {
        for (int64_t col = cols.first; col < cols.end; col++)
            reflect_column(share, col, cols.end);
        return;
    }
    Reflecting *reflecting = &share->job->reflecting;
    int64_t half = round_up(range_length(cols) / 2, LEAF), rest = range_length(cols) - half;
    Range left = {cols.first, cols.first + half}, right = {left.end, cols.end};
    factor_by_halves(share, left);
    View v = block_from(share, left.first, left), both = block_from(share, left.first, cols);
    View products = qr_inner_product(share->job, v, both);
    View w_transposed = view_padded(reflecting->squares[1], v.type, rest, half);
    view_copy(w_transposed, view_transpose(view_block(products, 0, half, half, rest)));
    reflecting_times_t(share->sweep, reflecting, w_transposed,
                       view_block(products, 0, 0, half, half), share->first + left.first);
    product_run(share->sweep->tools.product, -1, panel_of(v), panel_of(w_transposed), 1,
                block_from(share, left.first, right), NULL);
    factor_by_halves(share, right);
}

void qr_factor_panel(Sweep *sweep, Qr *job, const Matrix *v, Range step)
{
    Matrix stored = panel_block(sweep, COLUMN_PANEL, sweep->rule.panels[COLUMN_PANEL].source, step);
    const GridDim *across = &stored.layout.cols.fast;
    Matrix below = matrix_as(v, FORM_UNIT, LOWER), top = matrix_as(v, FORM_PLAIN, UPPER);
    // Only the rows of the upper triangle are in memory, and only those are moved.
    top.view = view_padded(job->top, v->view.type, range_length(step), range_length(step));
    sweep_move(sweep, across, v, &stored);
    if (sweep_is_maker(sweep)) {
        consensus_begin(&job->consensus, executor_courier(sweep->executor), &sweep->makers);
        factor_by_halves(&(Share){sweep, job, v->view, top.view, v->part.rows, step.first},
                         (Range){0, range_length(step)});
    }
    top.view.rows = v->view.rows;
    sweep_move(sweep, across, &stored, &below);
    sweep_move(sweep, across, &stored, &top);
    // The first maker of each process row has tau for the others.
    View tau = view_dense(job->tau + step.first * ELEMENTS[v->view.type].size, v->view.type, 1,
                          range_length(step));
    int rank = sweep->executor->world->rank,
        maker = (int)distribution_takers(&v->layout.rows, 0).first;
    Matrix made = matrix_in(
        tau, (Layout){distribution_replicated(1), distribution_on_one(tau.cols, maker, *across)},
        rank);
    Matrix known = matrix_in(
        tau, (Layout){distribution_replicated(1), distribution_replicated(tau.cols)}, rank);
    known.part.cols.extent *= made.view.cols == 0;
    if (!sweep_all_are_makers(sweep))
        sweep_move(sweep, across, &known, &made);
}

static void factor_columns(Sweep *sweep, Range step)
{
    qr_factor_panel(sweep, sweep->rule.data, &sweep->shares[COLUMN_PANEL], step);
}

Reflectors qr_reflectors(const Executor *executor, const Matrix *a, const char *tau)
{
    Matrix v = matrix_as(a, FORM_UNIT, LOWER);
    return (Reflectors){matrix_block(&v, executor->world->rank, (Range){0, matrix_rows(a)},
                                     (Range){0, min64(matrix_rows(a), matrix_cols(a))}),
                        tau};
}

void factor_qr(Executor *executor, const Matrix *a, char *tau)
{
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, a), target = borrow_cyclic(executor, a);
    Qr job = {{tau, LOWER, .adjoint = true}, tau, .world = executor->world};
    sweep_run(executor, &target,
              (SweepRule){{{factor_columns, SPAN_FROM_STEP, REFLECTED, .source = &target},
                           {reflect_rows, SPAN_AFTER_STEP, SUMMED, &target, .waits = true}},
                          .extent = min64(matrix_rows(a), matrix_cols(a)),
                          .alpha = -1,
                          .arrange = qr_arrange,
                          &job});
    borrow_give_back(executor, &target, a);
    if (executor->verifies) {
        Matrix r = matrix_as(a, FORM_PLAIN, UPPER),
               product = executor_matrix(executor, a, a->layout);
        Reflectors q = qr_reflectors(executor, a, tau);
        executor_expand(executor, &product, &r);
        apply_reflectors(executor, &q, true, false, &product);
        verify_nearness(executor, &product, &initial, &initial, "Q R - A");
    }
    executor->scratch = before;
}

Matrix as_tall(Executor *executor, const Matrix *a)
{
    if (matrix_rows(a) >= matrix_cols(a))
        return *a;
    Matrix adjoint = matrix_adjoint(a),
           copy = executor_cyclic_matrix(executor, a->view.type, matrix_cols(a), matrix_rows(a));
    executor_move(executor, &copy, 0, 1, &adjoint);
    return copy;
}

Matrix qr_triangle(const Executor *executor, const Matrix *a)
{
    Range all = {0, matrix_cols(a)};
    Matrix top = matrix_block(a, executor->world->rank, all, all);
    return matrix_as(&top, FORM_PLAIN, UPPER);
}
