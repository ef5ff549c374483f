#include "app/run/operands.h"

#include <math.h>

#include "app/io/npy.h"
#include "app/run/phase.h"
#include "comm/task/task.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/region.h"

// A rank of -1 has the whole.
static bool allocate_matrix(OwnedMatrix *matrix, Job *job, const RunPlan *plan, Operand operand,
                            int rank, const char *what)
{
    return owned_matrix_allocate(matrix, plan_stored_layout(plan, operand, rank < 0),
                                 rank < 0 ? 0 : rank, plan->library.summa.type) ||
           status_fail(&job->status, EXIT_MACHINE,
                       "out of memory for %s; raise the job's memory limit, use more nodes, or set "
                       "matrix.populate = local",
                       what);
}

static bool allocate_touched(OwnedMatrix *matrix, Job *job, const RunPlan *plan, Operand operand,
                             int rank, const char *what)
{
    if (!allocate_matrix(matrix, job, plan, operand, rank, what))
        return false;
    buffer_touch(&matrix->buffer, job->placement.threads);
    return true;
}

static int input_count(const RunPlan *plan)
{
    return plan->reads_c ? OPERANDS : OPERAND_C;
}

static void generate(const Matrix *matrix, const Job *job, const RunPlan *plan, Operand operand)
{
    const MatrixOperation *operation = plan_operation(plan);
    matrix_generate(matrix, (uint64_t)job->config->matrix.seed, operand, job->placement.threads);
    // Pivoting copes with a plain random matrix, and the swaps are part of its work.
    if (operand == OPERAND_A && operation_is_in_place(operation) && !operation->pivots)
        matrix_condition(matrix, job->placement.threads);
}

static void fill_inputs(OwnedMatrix *matrices, Job *job, const Planning *planning, int rank)
{
    int threads = job->placement.threads;
    for (int operand = 0; operand < input_count(&planning->plan) && job->status.code == 0;
         operand++) {
        const MatrixFile *file = &planning->files[operand];
        // A sparse file would leave pages untouched, to be faulted in by the timed multiply.
        if (!(file->format == FORMAT_MTX ? allocate_touched : allocate_matrix)(
                &matrices[operand], job, &planning->plan, operand, rank, "an operand"))
            return;
        if (file->format == FORMAT_NONE)
            generate(&matrices[operand].matrix, job, &planning->plan, operand);
        else
            matrix_file_read(file, &matrices[operand].matrix, threads, &job->status);
    }
}

static void free_wholes(Operands *operands)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        owned_matrix_free(&operands->whole[operand]);
}

bool operands_populate(Operands *operands, Job *job, const Planning *planning)
{
    bool on_root = planning->plan.root_populates, works = job->is_root || !on_root;
    Phase phase = phase_begin("populate");
    if (works)
        fill_inputs(on_root ? operands->whole : operands->mine, job, planning,
                    on_root ? -1 : job->place);
    phase_end(job, phase, works);
    return job_agree(job);
}

static View applied(View stored, int64_t op)
{
    stored.conjugate = op == TRANS_CONJUGATE;
    return op == TRANS_NONE ? stored : view_transpose(stored);
}

static double time_whole_product(Operands *operands, Job *job, const Planning *planning)
{
    const Config *config = job->config;
    const RunPlan *plan = &planning->plan;
    const OwnedMatrix *whole = operands->whole;
    int threads = job->placement.threads;
    OwnedMatrix c;
    if (!plan->root_populates)
        fill_inputs(operands->whole, job, planning, -1);
    if (job->status.code != 0 ||
        !allocate_touched(&c, job, plan, OPERAND_C, -1, "the sequential baseline"))
        return NAN;
    if (plan->reads_c)
        view_copy_parallel(c.matrix.view, whole[OPERAND_C].matrix.view, threads);
    double begin = clock_now();
    parallel_begin();
    blis_gemm(config->matrix.alpha, applied(whole[OPERAND_A].matrix.view, config->matrix.transa),
              applied(whole[OPERAND_B].matrix.view, config->matrix.transb), config->matrix.beta,
              c.matrix.view, threads);
    parallel_end();
    double seconds = clock_now() - begin;
    owned_matrix_free(&c);
    if (!plan->root_populates)
        free_wholes(operands);
    return seconds;
}

bool operands_time_sequential(Operands *operands, Job *job, const Planning *planning)
{
    if (!planning->plan.sequential)
        return true;
    region_enter("sequential");
    double seconds = job->is_root ? time_whole_product(operands, job, planning) : NAN;
    double begin = clock_now();
    all_barrier(MPI_COMM_WORLD);
    double waited = clock_now() - begin, flops = get_figure(job->record, "plan.flops");
    region_leave("sequential");
    phase_record(job, "sequential", seconds);
    phase_record(job, "root_wait", job->is_root ? waited : NAN);
    put_figure(get(job->record, "phases.sequential"), "gflops",
               flops > 0 ? flops / seconds / 1e9 : NAN);
    return job_agree(job);
}

static bool spread_inputs(Operands *operands, Job *job, const RunPlan *plan,
                          const Multiplier *multiplier)
{
    for (int operand = 0; operand < input_count(plan) && job->status.code == 0; operand++)
        allocate_touched(&operands->mine[operand], job, plan, operand, job->place,
                         "a part of an operand");
    bool well = job_agree(job);
    for (int operand = 0; operand < input_count(plan) && well; operand++) {
        gridmul_matrix part = multiplier_matrix(multiplier, operand, &operands->mine[operand]);
        View whole = operands->whole[operand].matrix.view;
        well = multiplier_check(
            multiplier, job,
            gridmul_spread(multiplier->context, 0, whole.data, whole.col_stride, &part));
    }
    return well;
}

bool operands_spread(Operands *operands, Job *job, const RunPlan *plan,
                     const Multiplier *multiplier)
{
    if (!plan->root_populates)
        return true;
    Phase phase = phase_begin("spread");
    bool alone = job->world.size == 1,
         well = alone || spread_inputs(operands, job, plan, multiplier);
    // A lone rank's part is the whole.
    for (int operand = 0; operand < OPERANDS && alone; operand++) {
        operands->mine[operand] = operands->whole[operand];
        operands->whole[operand] = (OwnedMatrix){0};
    }
    phase_end(job, phase, true);
    free_wholes(operands);
    return well;
}

static bool allocate_results(Operands *operands, Job *job, const RunPlan *plan)
{
    int rank = job->place;
    OwnedMatrix *c = &operands->mine[OPERAND_C];
    if ((!plan->reads_c && !allocate_touched(c, job, plan, OPERAND_C, rank, "the result")) ||
        (plan->keeps_c &&
         !allocate_matrix(&operands->initial_c, job, plan, OPERAND_C, rank, "the result")) ||
        (plan->keeps_a &&
         !allocate_matrix(&operands->initial_a, job, plan, OPERAND_A, rank, "a copy of A")))
        return false;
    if (plan->keeps_a)
        view_copy_parallel(operands->initial_a.matrix.view, operands->mine[OPERAND_A].matrix.view,
                           job->placement.threads);
    if (plan->keeps_c)
        view_copy_parallel(operands->initial_c.matrix.view, c->matrix.view, job->placement.threads);
    bool gathers_here = plan->root_gathers && job->is_root && job->world.size > 1;
    return !gathers_here ||
           allocate_touched(&operands->whole[OPERAND_C], job, plan, OPERAND_C, -1, "the result");
}

bool operands_set_up(Operands *operands, Job *job, RunPlan *plan, const Multiplier *multiplier)
{
    gridmul_timings prepared;
    Phase phase = phase_begin("setup");
    allocate_results(operands, job, plan);
    Invocation with = multiplier_invocation(multiplier, operands->mine);
    bool well = job_agree(job) && multiplier_check(multiplier, job, task_prepare(&with));
    phase_end(job, phase, true);
    gridmul_last_timings(multiplier->context, &prepared);
    if (well && plan->library.summa.shared && !plan->library.summa.idle && !prepared.shared) {
        job_warn(job, TOO_LITTLE_SHARED_MEMORY);
        plan->library.summa.shared = false;
        job->config->summa.transport = TRANSPORT_MPI;
        gridmul_set(multiplier->context, "summa.transport", "mpi");
    }
    return well;
}

void operands_restore_c(Operands *operands, const Job *job, const RunPlan *plan)
{
    const OwnedMatrix *initial = plan->keeps_c ? &operands->initial_c : &operands->mine[OPERAND_B];
    if (plan->keeps_c || operation_is_in_place(plan_operation(plan)))
        view_copy_parallel(operands->mine[OPERAND_C].matrix.view, initial->matrix.view,
                           job->placement.threads);
}

// As in HPL, a generated A is generated again, so that it can fill the memory.
void operands_restore_a(Operands *operands, const Job *job, const RunPlan *plan)
{
    const Matrix *a = &operands->mine[OPERAND_A].matrix;
    if (plan->keeps_a)
        view_copy_parallel(a->view, operands->initial_a.matrix.view, job->placement.threads);
    else if (operation_factors(plan_operation(plan)))
        generate(a, job, plan, OPERAND_A);
}

bool operands_gather(Operands *operands, Job *job, const RunPlan *plan,
                     const Multiplier *multiplier)
{
    if (!plan->root_gathers)
        return true;
    gridmul_matrix part = multiplier_matrix(multiplier, OPERAND_C, &operands->mine[OPERAND_C]);
    View *whole = &operands->whole[OPERAND_C].matrix.view;
    int code = GRIDMUL_SUCCESS;
    Phase phase = phase_begin("gather");
    if (job->world.size == 1)
        *whole = operands->mine[OPERAND_C].matrix.view;
    else
        code = gridmul_gather(multiplier->context, 0, whole->data, whole->col_stride, &part);
    phase_end(job, phase, true);
    return multiplier_check(multiplier, job, code);
}

bool operands_write_result(const Operands *operands, Job *job, const RunPlan *plan)
{
    const char *path = job->config->output.c;
    if (!path[0])
        return true;
    Phase phase = phase_begin("write");
    if (!plan->root_gathers)
        npy_write_parallel(path, &operands->mine[OPERAND_C].matrix, &job->status);
    else if (job->is_root)
        matrix_file_write(path, operands->whole[OPERAND_C].matrix.view, &job->status);
    phase_end(job, phase, job->is_root || !plan->root_gathers);
    return job_agree(job);
}

void operands_free(Operands *operands)
{
    free_wholes(operands);
    for (int operand = 0; operand < OPERANDS; operand++)
        owned_matrix_free(&operands->mine[operand]);
    owned_matrix_free(&operands->initial_a);
    owned_matrix_free(&operands->initial_c);
}
