#include "comm/eigen/heev.h"

#include <math.h>
#include <string.h>

#include "comm/eigen/band.h"
#include "comm/eigen/chase.h"
#include "comm/eigen/checks.h"
#include "comm/eigen/divide.h"
#include "comm/factor/borrow.h"
#include "comm/factor/pencil.h"
#include "comm/factor/scaling.h"
#include "comm/factor/triangular.h"
#include "comm/plan/cost.h"
#include "comm/ranks/collectives.h"
#include "kernels/eigen/bisection.h"
#include "kernels/eigen/bulge.h"

typedef struct {
    Executor *executor;
    const Eigenpairs *pairs;
    int64_t order;
    Tridiagonal t;
    double scale; // that the matrix has been multiplied by
} Solution;

// One stage reads the trailing triangle once for every column, and all ranks wait for each other
// four times. Two stages do those flops as products, but have to chase and to transform back twice.
static bool goes_by_band(const Executor *executor, const Matrix *a, int64_t vectors)
{
    const double cached_bytes_for_a_core = 1 << 20, share_of_kernel = 0.6;
    const Machine *machine = executor->planner.problem.machine;
    ElementType type = a->view.type;
    int64_t order = matrix_rows(a), width = band_width(type);
    double n = (double)order, cores = machine->ranks * machine->threads,
           size = (double)ELEMENTS[type].size;
    double rate =
        n * n / 2 * size < cached_bytes_for_a_core * cores ? READ_RATE : read_rate(machine);
    double direct =
        n * n * n / 6 * size / (rate * (ELEMENTS[type].reals == 2 ? 0.5 : 0.75)) / cores +
        n * operation_overhead(machine) * fmax(0.5, machine->ranks_per_node / 24.0);
    double by_band = element_flops(type, order, order, order) / 3 /
                         (share_of_kernel * machine->flop_rate * cores) +
                     n / (double)width *
                         (16 * operation_overhead(machine) +
                          n * (double)(width * width) * size / COPY_RATE / sqrt(cores) / 4) +
                     chase_seconds(machine, type, order, vectors);
    return order > 2 * width && by_band < direct && executor_has_room_to_copy(executor, a);
}

static void bisect(void *data)
{
    const Solution *job = data;
    const World *world = job->executor->world;
    Range wanted = job->pairs->wanted,
          share = range_share(range_length(wanted), 1, world->size, world->rank);
    double *values = job->pairs->values;
    memset(values, 0, (size_t)job->order * sizeof *values);
    bisect_eigenvalues(job->t.d, job->t.e, job->order,
                       (Range){wanted.first + share.first, wanted.first + share.end}, values,
                       job->executor->threads);
    all_reduce(values + wanted.first, range_length(wanted), MPI_DOUBLE, MPI_SUM, world->comm);
}

static void solve_tridiagonal(Solution *job, const Matrix *vectors)
{
    const double seconds_per_pivot = 2.5e-10;
    Executor *executor = job->executor;
    const Machine *machine = executor->prediction ? executor->prediction->machine : NULL;
    if (vectors) {
        divide_and_conquer(executor, job->t.d, job->t.e, job->pairs->values,
                           job->pairs->wanted.first, vectors);
        return;
    }
    if (machine)
        predict_work(executor->prediction,
                     64 * seconds_per_pivot *
                         (double)(job->order * max64(32, range_length(job->pairs->wanted) /
                                                             machine->ranks / machine->threads)));
    executor_compute(executor, bisect, job);
}

static void in_one_stage(Solution *job, const Matrix *a)
{
    Executor *executor = job->executor;
    Matrix reduced = borrow_cyclic(executor, a);
    reduce_to_tridiagonal(executor, &reduced, job->t);
    // An upper triangle's first column has no entry beside the diagonal.
    job->t.e += job->t.e && a->triangle.side == UPPER;
    solve_tridiagonal(job, job->pairs->vectors);
    if (job->pairs->vectors)
        apply_reduction(executor, &(Reduced){reduced, job->t.tau, 1}, true, false,
                        job->pairs->vectors);
}

// The band is made in a copy, which has zeros above its diagonal and up to a multiple of its width.
// Its reflectors then go back to A, so that the copy's memory is free for the eigenvectors.
static void in_two_stages(Solution *job, const Matrix *a)
{
    Executor *executor = job->executor;
    const Matrix *vectors = job->pairs->vectors;
    ElementType type = a->view.type;
    int64_t width = band_width(type), padded = round_up(job->order, width);
    Chase chase = chase_plan(executor, type, job->order, vectors);
    Scratch before = executor->scratch;
    Matrix lower = a->triangle.side == LOWER ? *a : matrix_adjoint(a),
           copy = executor_matrix(executor, &(Matrix){.view.type = type},
                                  layout_with_rows_in_nodes(executor, padded));
    Matrix whole =
        matrix_block(&copy, executor->world->rank, (Range){0, job->order}, (Range){0, job->order});
    executor_scale(executor, &copy, 0);
    executor_move(executor, &whole, 0, 1, &lower);
    reduce_to_band(executor, &copy, width, job->t.tau);
    chase_bulges(executor, &chase, &copy, job->t);
    if (vectors)
        executor_move(executor, &lower, 0, 1, &whole);
    executor->scratch = before;
    if (!vectors) {
        solve_tridiagonal(job, NULL);
        return;
    }
    // By way of the caller's matrix, so that this copy can take the memory of divide and conquer.
    solve_tridiagonal(job, vectors);
    Matrix columns = chase_vectors(executor, &chase, matrix_cols(vectors));
    executor_move(executor, &columns, 0, 1, vectors);
    chase_back(executor, &chase, &columns);
    executor_move(executor, vectors, 0, 1, &columns);
    executor->scratch = before;
    apply_reduction(executor, &(Reduced){lower, job->t.tau, width}, true, false, vectors);
}

static void undo_scaling(void *data)
{
    const Solution *job = data;
    for (int64_t index = job->pairs->wanted.first; index < job->pairs->wanted.end; index++)
        job->pairs->values[index] /= job->scale;
}

void solve_eigenproblem(Executor *executor, const Matrix *a, const Eigenpairs *given)
{
    Scratch before = executor->scratch;
    Eigenpairs pairs = *given;
    int64_t order = matrix_rows(a), room = order + BAND_REALS;
    bool verifies = executor->verifies;
    if (range_length(pairs.wanted) == 0)
        return;
    Solution job = {executor,
                    &pairs,
                    order,
                    {executor_bytes(executor, room * (int64_t)sizeof(double)),
                     executor_bytes(executor, room * (int64_t)sizeof(double)),
                     executor_bytes(executor, room * ELEMENTS[a->view.type].size)},
                    scale_into_range(executor, a)};
    // Only eigenvectors can show that eigenvalues are right.
    Matrix initial = executor_keep(executor, a), for_check;
    if (verifies && !pairs.vectors) {
        for_check =
            executor_cyclic_matrix(executor, a->view.type, order, range_length(pairs.wanted));
        pairs.vectors = &for_check;
    }
    executor->verifies = false;
    (goes_by_band(executor, a, pairs.vectors ? matrix_cols(pairs.vectors) : 0)
         ? in_two_stages
         : in_one_stage)(&job, a);
    executor->verifies = verifies;
    if (verifies)
        verify_eigenvectors(executor, &initial,
                            pairs.values ? pairs.values + pairs.wanted.first : NULL, pairs.vectors);
    executor_compute(executor, undo_scaling, &job);
    executor->scratch = before;
}

// With B = L L^H, the vectors are inverse(L^H) times those of the standard problem, or for the
// third kind L times them.
void solve_pencil(Executor *executor, int kind, const Matrix *a, const Matrix *factor,
                  const Eigenpairs *pairs)
{
    Matrix l = factor->triangle.side == LOWER ? *factor : matrix_adjoint(factor),
           adjoint = matrix_adjoint(&l);
    const Matrix *z = pairs->vectors;
    reduce_pencil(executor, a, factor, kind == 1);
    solve_eigenproblem(executor, a, pairs);
    if (z && kind == 3)
        multiply_triangular(executor, &(Gemm){1, 0, {l, *z, *z}});
    else if (z)
        solve_left(executor, 1, &adjoint, z);
}
