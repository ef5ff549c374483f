#include "comm/factor/qr.h"

#include "comm/factor/borrow.h"
#include "comm/factor/fetch.h"
#include "comm/factor/nearness.h"
#include "comm/ranks/sum.h"
#include "kernels/factor/columns.h"
#include "kernels/factor/gram.h"
#include "kernels/factor/householder.h"
#include "kernels/factor/solve.h"

enum { LEAF = MOST_GRAM_COLUMNS };

// A maker's share of a panel. The columns that are done hold V with its zeros and ones, and their
// entries of R wait in `top`.
typedef struct {
    Sweep *sweep;
    Qr *job;
    View view, top;
    Axis rows;
    int64_t first; // the panel's first column in the matrix
    char *tau;     // from that column on
} Share;

void qr_arrange(void *qr, const ProductSpec *spec, Arena *arena)
{
    Qr *job = qr;
    reflecting_arrange(&job->reflecting, spec, arena);
    consensus_arrange(&job->consensus, job->world, arena);
    job->for_leaves = arena_take(arena, 4L * LEAF * LEAF * ELEMENTS[spec->type].size);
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

// The matrix has no gaps, and `room` is as large.
static void sum_over_makers(Qr *job, View sum, char *room)
{
    if (view_bytes(sum) > NOTICE_BYTES)
        sum_over_groups(&job->consensus.courier, job->consensus.groups, sum, room);
    else
        consensus_reach(&job->consensus, sum.data, view_bytes(sum),
                        ELEMENTS[sum.type].single ? add_floats : add_doubles);
}

View qr_inner_product(Qr *job, View left, View right)
{
    View sum = reflecting_inner_product(&job->reflecting, job->reflecting.squares[0], left, right);
    sum_over_makers(job, sum, job->reflecting.squares[1]);
    return sum;
}

// The local rows from the panel's row `row` on.
static View block_from(const Share *share, int64_t row, Range cols)
{
    return view_block(share->view, axis_count_below(share->rows, row), cols.first, share->view.rows,
                      range_length(cols));
}

// Once a column has its reflector, this moves its entries of R to `top`.
static void set_aside(const Share *share, int64_t col)
{
    ElementType type = share->view.type;
    int64_t above = axis_count_below(share->rows, col),
            end = axis_count_below(share->rows, col + 1);
    Scalar tau = element_load(type, share->tau + col * ELEMENTS[type].size);
    view_copy(view_block(share->top, 0, col, end, 1), view_block(share->view, 0, col, end, 1));
    view_scale_columns(view_block(share->view, 0, col, above, 1), 0);
    if (end > above)
        element_store(type, view_at(share->view, above, col), tau != 0);
}

// Takes two sums over the makers for one column, whose entries may be of any size.
static void reflect_one(const Share *share, int64_t col, int64_t end)
{
    ElementType type = share->view.type;
    Range own = {col, col + 1};
    View v = block_from(share, col, own), tail = block_from(share, col + 1, own);
    View rest = block_from(share, col, (Range){col + 1, end});
    bool has_head = v.rows > tail.rows;
    struct {
        Squares tail;
        Scalar head;
    } sums = {column_squares(tail), has_head ? view_entry(v, 0, 0) : 0};
    consensus_reach(&share->job->consensus, &sums, sizeof sums, add_doubles);
    Reflector reflector = reflector_of(type, sums.head, sums.tail, 0);
    reflector_scale_tail(&reflector, tail);
    element_store(type, share->tau + col * ELEMENTS[type].size, reflector.tau);
    if (has_head)
        element_store(type, v.data, reflector.beta);
    set_aside(share, col);
    if (rest.cols == 0 || reflector.tau == 0)
        return;
    View dots = qr_inner_product(share->job, v, rest);
    for (int64_t index = 0; index < rest.cols; index++)
        column_eliminate(view_block(rest, 0, index, rest.rows, 1), v,
                         &(Scalar){conj(reflector.tau) * view_entry(dots, 0, index)});
}

// Copies this maker's rows of the columns' top square to `square`, or back from it.
static void copy_square(const Share *share, Range cols, View square, bool back)
{
    Range rows = axis_local_range(share->rows, cols);
    for (int64_t row = rows.first, count; row < rows.end; row += count) {
        count = axis_run(share->rows, row, rows.end);
        View own = view_block(share->view, row, cols.first, count, square.cols);
        View all =
            view_block(square, axis_global(share->rows, row) - cols.first, 0, count, square.cols);
        view_copy(back ? own : all, back ? all : own);
    }
}

// Takes one sum over the makers for as many of the columns as gram.h can do, and returns how many.
static int64_t reflect_several(const Share *share, Range cols)
{
    Qr *job = share->job;
    const PanelTools *tools = &share->sweep->tools;
    int64_t count = range_length(cols);
    View below = block_from(share, cols.end, cols);
    View both = view_dense(job->for_leaves, below.type, count, 2 * count);
    View square = view_block(both, 0, 0, count, count);
    View gram = reflecting_inner_product(&job->reflecting, view_at(both, 0, count), below, below);
    view_scale_columns(square, 0);
    copy_square(share, cols, square, false);
    sum_over_makers(job, both, both.data + view_bytes(both));
    int64_t done =
        reflectors_from_gram(square, gram, share->tau + cols.first * ELEMENTS[below.type].size);
    if (done == 0)
        return 0;
    copy_square(share, cols, square, true);
    solve_from_right(tools->product, below, gram, UPPER, false, tools->for_solving);
    for (int64_t col = cols.first; col < cols.first + done; col++)
        set_aside(share, col);
    return done;
}

static void factor_leaf(const Share *share, Range cols)
{
    int64_t col = cols.first;
    for (int64_t done = 1; done > 0 && col < cols.end; col += done)
        done = reflect_several(share, (Range){col, cols.end});
    for (; col < cols.end; col++)
        reflect_one(share, col, cols.end);
}

// [A1 A2] = Q1 [R11 R12; 0 A22], and then the same for A22.
static void factor_by_halves(const Share *share, Range cols)
{
    if (range_length(cols) <= LEAF) {
        factor_leaf(share, cols);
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
    View tau = view_dense(job->tau + step.first * ELEMENTS[v->view.type].size, v->view.type, 1,
                          range_length(step));
    sweep_move(sweep, across, v, &stored);
    if (sweep_is_maker(sweep)) {
        consensus_begin(&job->consensus, executor_courier(sweep->executor), &sweep->makers);
        factor_by_halves(
            &(Share){sweep, job, v->view, top.view, v->part.rows, step.first, tau.data},
            (Range){0, range_length(step)});
    }
    top.view.rows = v->view.rows;
    sweep_move(sweep, across, &stored, &below);
    sweep_move(sweep, across, &stored, &top);
    // The first maker of each process row has tau for the others.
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
                        .tau = tau};
}

void factor_banded_qr(Executor *executor, const Matrix *a, char *tau, int64_t bandwidth)
{
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, a), target = borrow_cyclic(executor, a);
    Qr job = {{tau, LOWER, .adjoint = true}, tau, .world = executor->world};
    sweep_run(
        executor, &target,
        (SweepRule){{{factor_columns, SPAN_FROM_STEP, REFLECTED, &target, .bandwidth = bandwidth},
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

void factor_qr(Executor *executor, const Matrix *a, char *tau)
{
    factor_banded_qr(executor, a, tau, 0);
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
