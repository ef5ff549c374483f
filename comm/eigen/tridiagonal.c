// Householder's reduction of a Hermitian matrix to tridiagonal form, in the blocked form of
// Dongarra, Hammarling and Sorensen. It takes 4 n^3 / 3 flops. Half of them are products of the
// matrix with a vector, which read 4 n^3 / 3 bytes in float64.
//
// A step makes its reflectors v one by one, and a w for each, such that the trailing matrix is to
// become A - V W^H - W V^H. The sweep then does that update with the panels [v w ...] and
// [w v ...]. An upper triangle is the same, from the last column to the first.
#include "comm/eigen/tridiagonal.h"

#include <math.h>
#include <string.h>

#include "comm/eigen/vectors.h"
#include "comm/factor/fetch.h"
#include "comm/factor/reflectors.h"
#include "kernels/eigen/two_sided.h"
#include "kernels/factor/columns.h"
#include "kernels/factor/householder.h"
#include "kernels/matrix/update.h"

enum { STEP = 32, PAIRS = 2 * STEP };

// The numbers that a column's two collectives add up over all ranks, besides moving its vectors.
// The head is the entry that becomes the reflector's leading 1. The all-gather adds up the diagonal
// entry, the head, the squares of the entries below it, and the head's row of [v w ...].
enum { DIAGONAL, HEAD, TAIL_SQUARES, HEAD_ROW = TAIL_SQUARES + SQUARE_RANGES };
// The reduce-scatter adds up v^H A v, the head of A v, and [v w ...]^H v.
enum { QUADRATIC, AT_HEAD, DOTS };
enum { MOST_SUMS = HEAD_ROW + PAIRS };

typedef struct {
    const Matrix *a;
    Tridiagonal result;
    Vectors vectors;
    char *panel_memory, *spare;
    char *v_by_rows, *v_by_cols, *y_by_rows, *y_by_cols;
    Range *strict_rows; // by local column of the block

    // Of the step. Indices count from the start of the block, which is all that is left to reduce.
    Sweep *sweep;
    Matrix block, panel; // the second is a copy of the step's columns of A
    View pairs;          // this rank's share of [v w ...], which the sweep broadcasts
    Range share;
    int64_t made;      // columns of `pairs`
    Scalar row[PAIRS]; // of `pairs`, at the column that is being reduced
} Reduction;

static int64_t element_size(const Reduction *job)
{
    return ELEMENTS[job->pairs.type].size;
}

static View vector_at(const Reduction *job, char *data, Range range)
{
    return view_dense(data + range.first * element_size(job), job->pairs.type, range_length(range),
                      1);
}

// The address of an entry of a vector that lies along `axis`, or NULL if this rank lacks it.
static char *entry_of(const Reduction *job, char *data, Axis axis, int64_t index)
{
    return axis_owner(axis, index) == axis.me
               ? data + axis_count_below(axis, index) * element_size(job)
               : NULL;
}

static Scalar load(const Reduction *job, const char *entry)
{
    return entry ? element_load(job->pairs.type, entry) : 0;
}

static void store(const Reduction *job, char *entry, Scalar value)
{
    if (entry)
        element_store(job->pairs.type, entry, value);
}

// A real matrix sends only real parts.
static int pack_sums(const Reduction *job, double *packed, const Scalar *sums, int64_t count)
{
    int64_t reals = ELEMENTS[job->pairs.type].reals;
    for (int64_t index = 0; index < count; index++)
        memcpy(packed + index * reals, &sums[index], (size_t)reals * sizeof(double));
    return (int)(count * reals);
}

static void unpack_sums(const Reduction *job, Scalar *sums, const double *packed, int64_t count)
{
    int64_t reals = ELEMENTS[job->pairs.type].reals;
    for (int64_t index = 0; index < count; index++)
        sums[index] = element_load(element_type(false, reals == 2), packed + index * reals);
}

// share -= pairs * weights, where each v takes the weight of its w, and each w that of its v.
static void subtract_pairs(const Reduction *job, char *share, const Scalar *weights,
                           bool conjugates)
{
    char negated[PAIRS * sizeof(Scalar)];
    for (int64_t col = 0; col < job->made; col++)
        store(job, negated + col * element_size(job),
              conjugates ? -conj(weights[col ^ 1]) : -weights[col ^ 1]);
    two_sided_product(&(TwoSided){view_block(job->pairs, 0, 0, job->pairs.rows, job->made),
                                  .x = negated, .y = share},
                      1, NULL);
}

// results = columns^H vector
static void project(const Reduction *job, View columns, const char *vector, Scalar *results)
{
    char products[PAIRS * sizeof(Scalar)];
    two_sided_product(&(TwoSided){columns, .w = vector, .z = products}, 1, NULL);
    for (int64_t col = 0; col < columns.cols; col++)
        results[col] = load(job, products + col * element_size(job));
}

static void zero_outside(const Reduction *job, char *data, Axis axis, Range kept)
{
    Range local = axis_local_range(axis, kept);
    view_scale_columns(vector_at(job, data, (Range){0, local.first}), 0);
    view_scale_columns(vector_at(job, data, (Range){local.end, axis_count(axis)}), 0);
}

// Brings a column up to date, and gives every rank its tail. Returns its reflector, and leaves the
// row of `pairs` at its head in `job->row`.
static Reflector gather_column(Reduction *job, char *column, int64_t index, int64_t head,
                               Range tail, double *diagonal)
{
    Axis share = job->panel.part.rows;
    View x = vector_at(job, job->v_by_rows, job->share);
    Scalar sums[MOST_SUMS];
    double packed[2 * MOST_SUMS];
    int64_t count = HEAD_ROW + job->made;
    memcpy(x.data, column, (size_t)view_bytes(x));
    subtract_pairs(job, x.data, job->row, true);
    sums[DIAGONAL] = load(job, entry_of(job, x.data, share, index));
    sums[HEAD] = load(job, entry_of(job, x.data, share, head));
    for (int64_t col = 0; col < job->made; col++)
        sums[HEAD_ROW + col] = load(job, entry_of(job, view_at(job->pairs, 0, col), share, head));
    zero_outside(job, x.data, share, tail);
    Squares squares = column_squares(x);
    for (int range = 0; range < SQUARE_RANGES; range++)
        sums[TAIL_SQUARES + range] = squares.sums[range];
    vectors_gather(&job->vectors, job->v_by_rows, job->v_by_cols, packed,
                   pack_sums(job, packed, sums, count));
    unpack_sums(job, sums, packed, count);
    for (int range = 0; range < SQUARE_RANGES; range++)
        squares.sums[range] = creal(sums[TAIL_SQUARES + range]);
    memcpy(job->row, sums + HEAD_ROW, (size_t)job->made * sizeof(Scalar));
    *diagonal = creal(sums[DIAGONAL]);
    // A tail this small changes no eigenvalue, whatever the rest of the diagonal holds. Its
    // reflector would still mix rows of very different sizes.
    const Element *element = &ELEMENTS[x.type];
    return reflector_of(x.type, sums[HEAD], squares,
                        element->roundoff * sqrt(element->smallest) * sqrt(fabs(*diagonal)));
}

static void finish_reflector(const Reduction *job, char *data, Axis axis, int64_t head,
                             const Reflector *reflector)
{
    reflector_scale_tail(reflector, vector_at(job, data, (Range){0, axis_count(axis)}));
    store(job, entry_of(job, data, axis, head), 1);
}

// This rank's terms of y = A v, by its rows and by its columns. v is 0 outside `active`.
static void multiply_by_block(const Reduction *job, Range active)
{
    const Matrix *a = &job->block;
    Range cols = axis_local_range(a->part.cols, active);
    int64_t offset = cols.first * element_size(job);
    view_scale_columns(vector_at(job, job->y_by_rows, (Range){0, a->view.rows}), 0);
    view_scale_columns(vector_at(job, job->y_by_cols, (Range){0, a->view.cols}), 0);
    two_sided_product(
        &(TwoSided){view_block(a->view, 0, cols.first, a->view.rows, range_length(cols)),
                    job->strict_rows + cols.first, job->v_by_cols + offset, job->v_by_rows,
                    job->y_by_rows, job->y_by_cols + offset},
        job->sweep->executor->threads, job->spare);
    for (const ColumnRun *run = job->vectors.runs; run < job->vectors.runs + job->vectors.run_count;
         run++)
        if (run->owner == a->part.rows.me)
            column_add_diagonal(
                vector_at(job, job->y_by_rows, (Range){run->row, run->row + run->length}),
                view_block(a->view, run->row, run->col, run->length, run->length),
                job->v_by_rows + run->row * element_size(job));
}

// y = (A - V W^H - W V^H) v, and w = tau y - |tau|^2 (v^H y) v / 2. The collective that sums A v
// also sums v^H A v and pairs^H v, and the terms of V and W are then taken off from those. Every
// sum has v as a factor, whose entries are at most 1, so it scales as the norm of A does, and not
// as its square, which could overflow.
static void make_pair(Reduction *job, int64_t head, Range active, Scalar tau)
{
    Part part = job->block.part;
    View v = vector_at(job, job->v_by_rows, job->share),
         y = vector_at(job, job->y_by_rows, job->share);
    View w = view_block(job->pairs, 0, job->made + 1, y.rows, 1);
    Scalar sums[MOST_SUMS], by_cols, *dots = sums + DOTS;
    double packed[2 * MOST_SUMS];
    multiply_by_block(job, active);
    project(job, view_block(job->pairs, 0, 0, v.rows, job->made), v.data, dots);
    project(job, vector_at(job, job->v_by_rows, (Range){0, job->block.view.rows}), job->y_by_rows,
            &sums[QUADRATIC]);
    project(job, vector_at(job, job->v_by_cols, (Range){0, job->block.view.cols}), job->y_by_cols,
            &by_cols);
    sums[QUADRATIC] += by_cols;
    sums[AT_HEAD] = load(job, entry_of(job, job->y_by_rows, part.rows, head)) +
                    load(job, entry_of(job, job->y_by_cols, part.cols, head));
    vectors_reduce(&job->vectors, job->y_by_rows, job->y_by_cols, packed,
                   pack_sums(job, packed, sums, DOTS + job->made));
    unpack_sums(job, sums, packed, DOTS + job->made);
    subtract_pairs(job, y.data, dots, false);
    for (int64_t col = 0; col < job->made; col++) {
        sums[QUADRATIC] -= scalar_times(conj(dots[col]), dots[col ^ 1]);
        sums[AT_HEAD] -= scalar_times(job->row[col], dots[col ^ 1]);
    }
    double of_v = -0.5 * creal(tau * conj(tau)) * creal(sums[QUADRATIC]);
    view_copy(view_block(job->pairs, 0, job->made, v.rows, 1), v);
    view_copy(w, v);
    view_update(w, &(Update){of_v, tau, false}, y);
    zero_outside(job, w.data, job->panel.part.rows, active);
    job->row[job->made++] = 1;
    job->row[job->made++] = element_round(w.type, tau * sums[AT_HEAD] + of_v);
    store(job, entry_of(job, w.data, job->panel.part.rows, head), job->row[job->made - 1]);
}

// `index` is the column's in the block, and `number` in the whole matrix.
static void reduce_column(Reduction *job, char *column, int64_t index, int64_t number)
{
    bool lower = job->block.triangle.side == LOWER;
    int64_t size = matrix_rows(&job->block), head = lower ? index + 1 : index - 1;
    Range active = lower ? (Range){head, size} : (Range){0, index},
          tail = {active.first + lower, active.end - !lower};
    Reflector reflector =
        gather_column(job, column, index, head, range_common(tail, active), &job->result.d[number]);
    finish_reflector(job, job->v_by_rows, job->block.part.rows, head, &reflector);
    finish_reflector(job, job->v_by_cols, job->block.part.cols, head, &reflector);
    job->result.e[number] = reflector.beta;
    store(job, job->result.tau + number * element_size(job), reflector.tau);
    memcpy(column, job->v_by_rows + job->share.first * element_size(job),
           (size_t)(range_length(job->share) * element_size(job)));
    make_pair(job, head, active, reflector.tau);
}

static void reduce_columns(Sweep *sweep, Range step)
{
    Reduction *job = sweep->rule.data;
    int rank = sweep->executor->world->rank;
    const Matrix *a = &sweep->target;
    bool lower = a->triangle.side == LOWER;
    Range left = lower ? (Range){step.first, matrix_rows(a)} : (Range){0, step.end};
    Matrix in_place = matrix_block(a, rank, left, step);
    job->sweep = sweep;
    job->block = matrix_block(a, rank, left, left);
    job->pairs = sweep->shares[COLUMN_PANEL].view;
    job->panel = matrix_new(a->view.type,
                            (Layout){sweep->shares[COLUMN_PANEL].layout.rows,
                                     distribution_replicated(range_length(step))},
                            rank, &(Arena){job->panel_memory, 0});
    job->made = 0;
    vectors_fit(&job->vectors, executor_courier(sweep->executor), &job->block,
                sweep->units[COLUMN_PANEL]);
    job->share = vectors_share(&job->vectors);
    Mask strict = {triangle_strict(job->block.triangle), job->block.part};
    for (int64_t col = 0; col < job->block.view.cols; col++)
        job->strict_rows[col] = mask_rows_in_any(&strict, (Range){col, col + 1});
    view_scale_columns(job->panel.view, 0);
    sweep_move(sweep, &a->layout.cols.fast, &job->panel, &in_place);
    for (int64_t done = 0; done < range_length(step); done++) {
        int64_t number = lower ? step.first + done : step.end - 1 - done;
        reduce_column(job, view_at(job->panel.view, 0, number - step.first), number - left.first,
                      number);
    }
    sweep_move(sweep, &a->layout.cols.fast, &in_place, &job->panel);
    // The update must leave the step's own columns alone.
    Range own = axis_local_range(job->panel.part.rows,
                                 (Range){step.first - left.first, step.end - left.first});
    view_scale_columns(view_block(job->pairs, own.first, 0, range_length(own), job->pairs.cols), 0);
}

static void mirror_pairs(Sweep *sweep, Range step)
{
    const Reduction *job = sweep->rule.data;
    View pairs = sweep->shares[ROW_PANEL].view,
         held = view_dense(job->y_by_cols, pairs.type, pairs.rows, 1);
    mirror_share(sweep, step);
    for (int64_t col = 0; col < 2 * range_length(step); col += 2) {
        View v = view_block(pairs, 0, col, pairs.rows, 1),
             w = view_block(pairs, 0, col + 1, pairs.rows, 1);
        view_copy(held, v);
        view_copy(v, w);
        view_copy(w, held);
    }
}

static void arrange(Reduction *job, const Executor *executor, const Matrix *a, Arena *arena)
{
    // A share is rounded up to a sliver, and none is wider than this.
    enum { SLIVER = 64 };
    ElementType type = a->view.type;
    int64_t rows = axis_most(a->part.rows), cols = axis_most(a->part.cols);
    int64_t size = ELEMENTS[type].size, by_rows = round_up(rows * size, CACHE_LINE);
    int64_t share = ceil_div(rows, a->layout.cols.fast.size) + SLIVER;
    vectors_arrange(&job->vectors, executor->world, a, 2 * MOST_SUMS, arena);
    job->panel_memory = arena_take(arena, view_padded_rows(type, share) * STEP * size);
    job->spare = arena_take(arena, (executor->planner.problem.machine->threads - 1) * by_rows);
    job->v_by_rows = arena_take(arena, by_rows);
    job->y_by_rows = arena_take(arena, by_rows);
    job->v_by_cols = arena_take(arena, cols * size);
    job->y_by_cols = arena_take(arena, cols * size);
    job->strict_rows = arena_take(arena, cols * (int64_t)sizeof(Range));
}

static void store_tridiagonal(void *data)
{
    const Matrix *a = ((const Reduction *)data)->a;
    Tridiagonal result = ((const Reduction *)data)->result;
    Part part = a->part;
    for (int64_t index = 0; index < matrix_rows(a); index++) {
        for (int beside = 0; beside < 2 && axis_owner(part.cols, index) == part.cols.me; beside++) {
            int64_t row = index + beside * a->triangle.side;
            if (axis_owner(part.rows, row) == part.rows.me)
                element_store(a->view.type,
                              view_at(a->view, axis_count_below(part.rows, row),
                                      axis_count_below(part.cols, index)),
                              beside ? result.e[index] : result.d[index]);
        }
    }
}

void reduce_to_tridiagonal(Executor *executor, const Matrix *a, Tridiagonal result)
{
    Scratch before = executor->scratch;
    Reduction job = {.a = a, .result = result};
    Arena sizes = {0};
    arrange(&job, executor, a, &sizes);
    arrange(&job, executor, a, &(Arena){executor_bytes(executor, sizes.used), 0});
    sweep_run(executor, a,
              (SweepRule){{{reduce_columns, SPAN_FROM_STEP, SUMMED, a, .waits = true},
                           {mirror_pairs, SPAN_FROM_STEP, .waits = true}},
                          .extent = matrix_rows(a),
                          .alpha = -1,
                          .backward = a->triangle.side == UPPER,
                          .columns = STEP,
                          .has_pairs = true,
                          .data = &job});
    executor_compute(executor, store_tridiagonal, &job);
    executor->scratch = before;
}

void apply_reduction(Executor *executor, const Reduced *q, bool from_left, bool adjoint,
                     const Matrix *c)
{
    int rank = executor->world->rank;
    int64_t order = matrix_rows(&q->a), width = min64(order, q->bandwidth);
    bool lower = q->a.triangle.side == LOWER;
    Range ranges[] = {{0, order - width}, {width, order}}, rows = ranges[lower],
          cols = ranges[!lower];
    Matrix whole = matrix_as(&q->a, FORM_PLAIN, WHOLE),
           stored = matrix_block(&whole, rank, rows, cols);
    Matrix part = matrix_block(c, rank, from_left ? rows : (Range){0, matrix_rows(c)},
                               from_left ? (Range){0, matrix_cols(c)} : rows);
    Reflectors reflectors = {matrix_as(&stored, FORM_UNIT, q->a.triangle.side),
                             .tau =
                                 q->tau ? q->tau + cols.first * ELEMENTS[c->view.type].size : NULL};
    apply_reflectors(executor, &reflectors, from_left, adjoint, &part);
}
