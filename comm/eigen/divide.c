// The eigenpairs of a symmetric tridiagonal matrix by Cuppen's divide and conquer, with Gu and
// Eisenstat's way of keeping the vectors orthogonal. It takes up to 4 n^3 / 3 flops, and fewer
// the more eigenvalues deflate.
//
// Each rank holds a range of the eigenvectors' rows, with all of their columns. So it solves its
// own block of the matrix alone, and rotations and permutations of columns need no messages. In a
// merge, the ranks exchange only vectors: from those each can generate the secular problem's
// eigenvectors, a tile at a time, and multiply its rows by them. One redistribution at the end
// gives the caller's layout.
#include "comm/eigen/divide.h"

#include <math.h>
#include <string.h>

#include "comm/ranks/collectives.h"
#include "kernels/eigen/deflation.h"
#include "kernels/eigen/leaf.h"

enum { TILE_ROOTS = 768 };

typedef struct {
    Executor *executor;
    int64_t order;
    Range wanted; // of the eigenvectors
    bool scales_differ;
    double *values, *couplings; // the diagonal and the entries beside it, divided by `scales`
    double *scales;             // by row, the power of 2 that its part of the matrix was divided by
    Matrix q, copy;
    Range rows; // this rank's

    Deflation deflation;
    Secular secular;
    double *shared;
    int64_t *poles;
    Product product;
    View tile;
} Solver;

// Two blocks, and the ranks that hold them. With one rank, nothing is exchanged.
typedef struct {
    int64_t first, middle, end;
    Range ranks;
    bool exchanges;
} Merge;

static View rows_of(const Solver *solver, const Matrix *matrix, Range rows, Range cols)
{
    Range mine = range_common(rows, solver->rows);
    return view_block(matrix->view, mine.first - solver->rows.first, cols.first, range_length(mine),
                      range_length(cols));
}

static View column_of(View view, int64_t col)
{
    return view_block(view, 0, col, view.rows, 1);
}

// All merges of a level share one all-reduce. Each rank zeroes `count` arrays and then fills in its
// own entries, so that the sum gathers them.
static void start_exchange(const Solver *solver, const Merge *merge, double *arrays, int count)
{
    if (merge->exchanges)
        memset(arrays, 0, (size_t)(count * solver->order) * sizeof(double));
}

static void exchange(const Solver *solver, const Merge *merge, double *arrays, int count)
{
    if (merge->exchanges)
        all_reduce(arrays, count * solver->order, MPI_DOUBLE, MPI_SUM,
                   solver->executor->world->comm);
}

// The coupling vector is the last row of the first block's vectors, and the first of the second's.
static void collect_halves(Solver *solver, const Merge *merge, double sign)
{
    double *values = solver->shared, *z = values + solver->order;
    start_exchange(solver, merge, values, 2);
    for (int half = 0; half < 2; half++) {
        int64_t row = merge->middle - 1 + half;
        Range cols =
            half ? (Range){merge->middle, merge->end} : (Range){merge->first, merge->middle};
        View edge = rows_of(solver, &solver->q, (Range){row, row + 1}, cols);
        for (int64_t col = 0; col < edge.cols && edge.rows > 0; col++) {
            values[cols.first + col] = solver->values[cols.first + col];
            z[cols.first + col] = (half ? sign : 1) * sqrt(0.5) * creal(view_entry(edge, 0, col));
        }
        memset(solver->deflation.halves + cols.first - merge->first,
               half ? SECOND_HALF : FIRST_HALF, (size_t)range_length(cols));
    }
    exchange(solver, merge, values, 2);
    solver->deflation.size = merge->end - merge->first;
    solver->deflation.values = memcpy(solver->values + merge->first, values + merge->first,
                                      (size_t)solver->deflation.size * sizeof(double));
    solver->deflation.z = z + merge->first;
}

static void solve_secular(Solver *solver, const Merge *merge)
{
    Secular *secular = &solver->secular;
    int threads = solver->executor->threads;
    int64_t order = solver->order;
    double *arrays = solver->shared;
    Range mine = range_share(secular->equation.count, 1, range_length(merge->ranks),
                             solver->executor->world->rank - merge->ranks.first);
    secular->origins = arrays + merge->first;
    secular->offsets = secular->origins + order;
    secular->weights = secular->offsets + order;
    secular->scales = secular->weights + order;
    start_exchange(solver, merge, arrays, 4);
    secular_find_roots(secular, mine, threads);
    exchange(solver, merge, arrays, 2);
    secular_find_weights(secular, mine, threads);
    exchange(solver, merge, arrays + 2 * order, 1);
    secular_find_scales(secular, mine, threads);
    exchange(solver, merge, arrays + 3 * order, 1);
}

// The new eigenvectors will overwrite the first columns. So each deflated column among those moves
// to a later column that was not deflated, whose old contents are no longer needed.
static void clear_front(Solver *solver, View q, double *values)
{
    const Deflation *deflation = &solver->deflation;
    int64_t count = solver->secular.equation.count, *is_kept = solver->poles + solver->order,
            vacant = count;
    memset(is_kept, 0, (size_t)deflation->size * sizeof *is_kept);
    for (int64_t pole = 0; pole < count; pole++)
        is_kept[deflation->kept[pole]] = true;
    for (int64_t col = 0; col < count; col++) {
        if (is_kept[col])
            continue;
        while (!is_kept[vacant])
            vacant++;
        view_copy(column_of(q, vacant), column_of(q, col));
        if (values)
            values[vacant] = values[col];
        vacant++;
    }
}

// Multiplies one half's rows by the secular problem's vectors, skipping columns that are 0 there.
static void update_half(Solver *solver, const Merge *merge, Range rows, int half)
{
    const Secular *secular = &solver->secular;
    View q = rows_of(solver, &solver->q, rows, (Range){merge->first, merge->end});
    View old = view_padded(solver->copy.view.data, q.type, q.rows, q.cols);
    int64_t depth = 0;
    if (q.rows == 0)
        return;
    for (int64_t pole = 0; pole < secular->equation.count; pole++)
        if (solver->deflation.halves[solver->deflation.kept[pole]] & half) {
            view_copy(column_of(old, depth), column_of(q, solver->deflation.kept[pole]));
            solver->poles[depth++] = pole;
        }
    clear_front(solver, q, NULL);
    // In the last merge, a root's place among all eigenvalues is its own and some of the deflated
    // ones'.
    Range roots = {0, secular->equation.count};
    if (q.cols == solver->order && !solver->scales_differ)
        roots = range_common(
            (Range){solver->wanted.first - (q.cols - roots.end), solver->wanted.end}, roots);
    int64_t width = even_chunk(range_length(roots), solver->tile.rows),
            run = even_chunk(depth, solver->tile.cols);
    for (int64_t root = roots.first; root < roots.end; root += width)
        for (int64_t k = 0; k == 0 || k < depth; k += run) {
            View tile = view_block(solver->tile, 0, 0, min64(width, roots.end - root),
                                   min64(run, depth - k));
            secular_fill_vectors(secular, tile, root, solver->poles + k, solver->executor->threads);
            product_run(&solver->product, 1, panel_of(view_block(old, 0, k, q.rows, tile.cols)),
                        panel_of(tile), k > 0, view_block(q, 0, root, q.rows, tile.rows), NULL);
        }
}

static bool joins_two_blocks(const Merge *merge)
{
    return merge->first < merge->middle && merge->middle < merge->end;
}

static void merge_blocks(Solver *solver, Merge merge)
{
    // A rank that has nothing to merge at this level still joins its exchanges.
    if (!joins_two_blocks(&merge))
        merge.first = merge.middle = merge.end;
    Range all = {merge.first, merge.end};
    double coupling = range_length(all) > 0 ? solver->couplings[merge.middle - 1] : 0,
           *values = solver->values + merge.first;
    Secular *secular = &solver->secular;
    secular->equation.rho = 2 * fabs(coupling);
    collect_halves(solver, &merge, copysign(1, coupling));
    deflate(&solver->deflation, rows_of(solver, &solver->q, all, all), &secular->equation);
    solve_secular(solver, &merge);
    update_half(solver, &merge, (Range){merge.first, merge.middle}, FIRST_HALF);
    update_half(solver, &merge, (Range){merge.middle, merge.end}, SECOND_HALF);
    clear_front(solver, view_block(solver->q.view, 0, 0, 0, 0), values);
    for (int64_t root = 0; root < secular->equation.count; root++)
        values[root] = secular->origins[root] + secular->offsets[root];
}

// Cuppen's tear: subtracting |coupling| from the two diagonal entries where the blocks meet leaves
// two independent blocks plus a matrix of rank 1.
static void tear(Solver *solver, const Merge *merge)
{
    if (!joins_two_blocks(merge))
        return;
    solver->values[merge->middle - 1] -= fabs(solver->couplings[merge->middle - 1]);
    solver->values[merge->middle] -= fabs(solver->couplings[merge->middle - 1]);
}

// A leaf on which the QR algorithm does not converge is divided further, so nothing here can fail.
static void solve_alone(Solver *solver, Range rows)
{
    int rank = solver->executor->world->rank;
    Merge merge = {rows.first, (rows.first + rows.end) / 2, rows.end, {rank, rank + 1}, false};
    if (range_length(rows) == 0 ||
        (range_length(rows) <= LARGEST_LEAF &&
         leaf_solve(solver->values + rows.first, solver->couplings + rows.first,
                    rows_of(solver, &solver->q, rows, rows))))
        return;
    tear(solver, &merge);
    solve_alone(solver, (Range){merge.first, merge.middle});
    solve_alone(solver, (Range){merge.middle, merge.end});
    merge_blocks(solver, merge);
}

// `span` is a power of 2 that halves at each level, so every rank joins equally many exchanges.
static void solve_together(Solver *solver, Range ranks, int64_t span)
{
    const World *world = solver->executor->world;
    if (span == 1) {
        solve_alone(solver, solver->rows);
        return;
    }
    int64_t middle = (ranks.first + ranks.end + 1) / 2;
    Merge merge = {split_start(solver->order, world->size, ranks.first),
                   split_start(solver->order, world->size, middle),
                   split_start(solver->order, world->size, ranks.end), ranks, true};
    tear(solver, &merge);
    solve_together(solver,
                   world->rank < middle ? (Range){ranks.first, middle} : (Range){middle, ranks.end},
                   span / 2);
    merge_blocks(solver, merge);
}

// Splits the matrix at its negligible couplings, and scales each part to a size near 1. A merge
// deflates what is small beside 1, so one scale for all would wipe out the parts that are far
// smaller than the largest.
static void split_and_scale(Solver *solver, const double *d, const double *e)
{
    double roundoff = ELEMENTS[solver->q.view.type].roundoff;
    for (int64_t first = 0, last; first < solver->order; first = last + 1) {
        double largest = fabs(d[first]);
        for (last = first; last + 1 < solver->order &&
                           !coupling_is_negligible(e[last], d[last], d[last + 1], roundoff);
             last++)
            largest = fmax(largest, fmax(fabs(e[last]), fabs(d[last + 1])));
        double scale = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
        for (int64_t row = first; row <= last; row++) {
            solver->scales[row] = scale;
            solver->scales_differ |= scale != solver->scales[0];
            solver->values[row] = d[row] / scale;
            solver->couplings[row] = row < last ? e[row] / scale : 0;
        }
    }
}

// An eigenvector is exactly 0 outside its own part of the matrix, so any entry that is not 0 tells
// which scale its eigenvalue has.
static void undo_scaling(Solver *solver)
{
    double *scales = solver->shared;
    View q = solver->q.view;
    bool differ = solver->scales_differ;
    for (int64_t row = 0; row < solver->order; row++)
        scales[row] = solver->scales[0];
    for (int64_t col = 0; col < solver->order && differ; col++) {
        int64_t row = 0;
        while (row < q.rows && view_entry(q, row, col) == 0)
            row++;
        scales[col] = row < q.rows ? solver->scales[solver->rows.first + row] : 0;
    }
    if (differ)
        all_reduce(scales, solver->order, MPI_DOUBLE, MPI_MAX, solver->executor->world->comm);
    for (int64_t col = 0; col < solver->order; col++)
        solver->values[col] *= scales[col];
}

static void solve(Solver *solver, double *d, const double *e)
{
    World *world = solver->executor->world;
    int64_t order = solver->order, span = 1;
    split_and_scale(solver, d, e);
    view_scale(solver->q.view, 0, solver->executor->threads);
    while (span < world->size)
        span *= 2;
    solve_together(solver, (Range){0, world->size}, span);
    // With fewer rows than ranks, the last levels may have had nothing to merge.
    all_broadcast(solver->values, (int)(order * (int64_t)sizeof(double)), 0, world->comm);
    undo_scaling(solver);
    sort_eigenvalues(solver->deflation.sorted, solver->values, order);
    for (int64_t place = 0; place < order; place++) {
        Eigenvalue next = solver->deflation.sorted[place];
        d[place] = next.value;
        if (place >= solver->wanted.first && place < solver->wanted.end)
            view_copy(column_of(solver->copy.view, place), column_of(solver->q.view, next.col));
    }
}

// The merges of a random matrix deflate little. Every rank makes each of their secular vectors, and
// each level has four all-reduces.
static void predict_merges(Prediction *prediction, ElementType type, int64_t order)
{
    const double seconds_per_entry = 5e-10, seconds_per_root = 6e-9, n = (double)order;
    const Machine *machine = prediction ? prediction->machine : NULL;
    if (machine)
        predict_work(
            prediction,
            (element_flops(type, order, order, order) / 2 / machine->flop_rate / machine->ranks +
             n * n * (seconds_per_entry + seconds_per_root / machine->ranks)) /
                    machine->threads +
                2 * log2(machine->ranks) *
                    (operation_overhead(machine) +
                     8 * n / machine->within_node.bandwidth * log2(machine->ranks)));
}

static void arrange(Solver *solver, Arena *arena)
{
    const Executor *executor = solver->executor;
    const Problem *problem = &executor->planner.problem;
    ElementType type = solver->q.view.type;
    int64_t order = solver->order, doubles = order * (int64_t)sizeof(double);
    int64_t roots = min64(order, TILE_ROOTS), depth = min64(order, executor->blockings[type].depth);
    Plan plan = {0};
    plan_apply_settings(&plan, &problem->settings, problem->machine);
    solver->values = arena_take(arena, doubles);
    solver->couplings = arena_take(arena, doubles);
    solver->shared = arena_take(arena, 4 * doubles);
    solver->scales = arena_take(arena, doubles);
    solver->poles = arena_take(arena, 2 * doubles);
    solver->secular.equation.poles = arena_take(arena, doubles);
    solver->secular.equation.z = arena_take(arena, doubles);
    solver->deflation.halves = arena_take(arena, order);
    solver->deflation.sorted = arena_take(arena, order * (int64_t)sizeof(Eigenvalue));
    solver->deflation.kept = arena_take(arena, doubles);
    solver->tile =
        view_padded(arena_take(arena, view_padded_rows(type, roots) * depth * ELEMENTS[type].size),
                    type, roots, depth);
    product_arrange(&solver->product,
                    &(ProductSpec){type, plan.packed, .threads = executor->threads,
                                   .kernel = executor->kernels[type],
                                   .blocking = executor->blockings[type],
                                   .rows = ceil_div(order, executor->world->size), .cols = roots,
                                   .longest_depth = depth},
                    arena);
}

static void make_complex(void *data)
{
    const Matrix *from = data, *to = from + 1;
    bool single = ELEMENTS[from->view.type].single;
    View real = from->transposed ? view_transpose(from->view) : from->view,
         both = from->transposed ? view_transpose(to->view) : to->view;
    for (int64_t col = 0; col < real.cols; col++)
        for (int64_t row = 0; row < real.rows; row++) {
            real_store(both.data, 2 * (row + col * both.col_stride), single,
                       real_load(real.data, row + col * real.col_stride, single));
            real_store(both.data, 2 * (row + col * both.col_stride) + 1, single, 0);
        }
}

void divide_and_conquer(Executor *executor, const double *d, const double *e, double *values,
                        int64_t first, const Matrix *vectors)
{
    Scratch before = executor->scratch;
    const World *world = executor->world;
    int64_t order = matrix_rows(vectors);
    Layout by_rows = {distribution_replicated(order), distribution_replicated(order)};
    Solver solver = {executor,
                     order,
                     {first, first + matrix_cols(vectors)},
                     .rows = range_share(order, 1, world->size, world->rank)};
    Matrix real = {.view.type = element_type(ELEMENTS[vectors->view.type].single, false)};
    Arena sizes = {0};
    by_rows.rows.ranges = (GridDim){world->size, 1};
    solver.copy = executor_matrix(executor, &real, by_rows);
    Scratch with_copy = executor->scratch;
    solver.q = executor_matrix(executor, &real, by_rows);
    arrange(&solver, &sizes);
    predict_merges(executor->prediction, real.view.type, order);
    if (executor_reserve(executor, sizes.used) && order > 0) {
        arrange(&solver, &(Arena){executor->engine->workspace.data, 0});
        solve(&solver, memcpy(values, d, (size_t)order * sizeof *d), e);
    }
    executor->scratch = with_copy;
    real.transposed = vectors->transposed;
    Matrix found = matrix_block(&solver.copy, world->rank, (Range){0, order}, solver.wanted);
    Matrix ends[] = {real.view.type == vectors->view.type
                         ? *vectors
                         : executor_matrix(executor, &real, vectors->layout),
                     *vectors};
    executor_move(executor, &ends[0], 0, 1, &found);
    if (real.view.type != vectors->view.type)
        executor_compute(executor, make_complex, ends);
    executor->scratch = before;
}
