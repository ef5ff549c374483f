#include "comm/factor/reflectors.h"

#include "comm/factor/borrow.h"
#include "comm/factor/fetch.h"
#include "comm/factor/nearness.h"
#include "comm/ranks/sum.h"
#include "kernels/factor/solve.h"

void reflecting_arrange(void *reflecting, const ProductSpec *spec, Arena *arena)
{
    Reflecting *job = reflecting;
    ProductSpec inner = *spec;
    int64_t depth = spec->longest_depth, longest = max64(spec->rows, spec->cols),
            size = ELEMENTS[spec->type].size;
    int64_t column = view_padded_rows(spec->type, depth) * size;
    inner.rows = depth;
    inner.cols = max64(depth, job->is_transposed ? spec->rows : spec->cols);
    inner.longest_depth = longest;
    product_arrange(&job->inner, &inner, arena);
    job->v = arena_take(arena, view_padded_rows(spec->type, longest) * depth * size);
    job->w = arena_take(arena, column * inner.cols);
    for (int index = 0; index < 2; index++)
        job->squares[index] = arena_take(arena, column * depth);
}

View reflecting_inner_product(Reflecting *job, char *memory, View left, View right)
{
    View product = view_dense(memory, left.type, left.cols, right.cols);
    product_run(&job->inner, 1, panel_of(view_adjoint(left)), panel_of(view_transpose(right)), 0,
                product, NULL);
    return product;
}

// Gives every rank the triangle of V^H V that T needs, from the shares of V.
static View gram_matrix(Sweep *sweep, Reflecting *job, View share)
{
    Courier courier = executor_courier(sweep->executor);
    View gram = view_dense(job->squares[0], share.type, share.cols, share.cols);
    Axis all = axis_whole(share.cols);
    view_scale_columns(gram, 0);
    product_run(&job->inner, 1, panel_of(view_adjoint(share)), panel_of(view_transpose(share)), 0,
                gram, &(Structure){OF_C, {{-job->side, 0}, {all, all}}});
    sum_over_groups(&courier, &courier.world->nodes, gram, job->squares[1]);
    return gram;
}

static Scalar tau_of(const Reflecting *job, ElementType type, int64_t index)
{
    Scalar tau = element_load(type, job->tau + index * ELEMENTS[type].size);
    return job->conjugates_tau ? conj(tau) : tau;
}

void reflecting_invert_t(const Reflecting *job, View gram, int64_t first)
{
    for (int64_t col = 0; col < gram.cols; col++) {
        Scalar tau = tau_of(job, gram.type, first + col);
        element_store(gram.type, view_at(gram, col, col), tau != 0 ? 1 / tau : 1);
    }
}

void reflecting_times_t(Sweep *sweep, const Reflecting *job, View s, View gram, int64_t first)
{
    reflecting_invert_t(job, gram, first);
    solve_from_right(sweep->tools.product, s,
                     view_transpose(job->adjoint ? view_adjoint(gram) : gram),
                     job->adjoint ? -job->side : job->side, false, sweep->tools.for_solving);
}

void reflect_rows(Sweep *sweep, Range step)
{
    Reflecting *job = sweep->rule.data;
    int rank = sweep->executor->world->rank;
    const Matrix *share = &sweep->shares[ROW_PANEL];
    View own_v = sweep->shares[COLUMN_PANEL].view, v = sweep_await_columns(sweep, job->v);
    Matrix c = matrix_block(&sweep->target, rank, sweep_span(sweep, COLUMN_PANEL, step),
                            sweep_span(sweep, ROW_PANEL, step));
    Matrix w = matrix_in(reflecting_inner_product(job, job->w, v, c.view),
                         (Layout){distribution_replicated(v.cols), c.layout.cols}, rank);
    Matrix w_transposed = matrix_transposed(&w);
    view_scale(share->view, 0, sweep->executor->threads);
    sweep_sum(sweep, c.layout.rows.fast, share, &w_transposed);
    reflecting_times_t(sweep, job, share->view, gram_matrix(sweep, job, own_v), step.first);
}

// A reflector whose tau is 0 is the identity, which is the same as a v of zeros.
static void fetch_reflectors(Sweep *sweep, Range step)
{
    View v = sweep->shares[COLUMN_PANEL].view;
    fetch_expanded_share(sweep, COLUMN_PANEL, sweep->rule.panels[COLUMN_PANEL].source, step);
    for (int64_t col = 0; col < v.cols; col++)
        if (tau_of(sweep->rule.data, v.type, step.first + col) == 0)
            view_scale_columns(view_block(v, 0, col, v.rows, 1), 0);
}

// From the right, C Q is the transpose of conj(Q)^H C^T.
static void apply_to_span(Executor *executor, const Reflectors *q, bool from_left, bool adjoint,
                          const Matrix *c, Span cols)
{
    Scratch before = executor->scratch;
    Matrix borrowed = borrow_cyclic(executor, c),
           target = from_left ? borrowed : matrix_transposed(&borrowed), v = q->v;
    Reflecting job = {q->tau, v.triangle.side, adjoint == from_left, !from_left,
                      .is_transposed = target.transposed};
    bool lower = job.side == LOWER, backward = lower != job.adjoint;
    if (!from_left)
        v.view = view_transpose(view_adjoint(v.view));
    sweep_run(
        executor, &target,
        (SweepRule){{{fetch_reflectors, lower == backward ? SPAN_THROUGH_STEP : SPAN_FROM_STEP,
                      .source = &v, .bandwidth = q->bandwidth},
                     {reflect_rows, cols, SUMMED, &target, .waits = true}},
                    .extent = matrix_cols(&v),
                    .alpha = -1,
                    backward,
                    .arrange = reflecting_arrange,
                    &job});
    borrow_give_back(executor, &borrowed, c);
    executor->scratch = before;
}

void apply_reflectors(Executor *executor, const Reflectors *q, bool from_left, bool adjoint,
                      const Matrix *c)
{
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, c);
    apply_to_span(executor, q, from_left, adjoint, c, SPAN_ALL);
    if (executor->verifies) {
        Matrix copy = executor_keep(executor, c);
        apply_to_span(executor, q, from_left, !adjoint, &copy, SPAN_ALL);
        verify_nearness(executor, &copy, &initial, &initial, "Q^H Q C - C");
    }
    executor->scratch = before;
}

// The last reflectors go first, and leave the identity's earlier columns alone.
void form_q(Executor *executor, const Reflectors *q, const Matrix *c)
{
    executor_identity(executor, c);
    apply_to_span(executor, q, true, false, c, SPAN_THROUGH_STEP);
}
