// The phases that fill, move and store the matrices.
#include "app/run/run.h"

#include <math.h>

#include "app/io/npy.h"
#include "comm/layout/spread.h"
#include "instrument/region.h"
#include "kernels/blis_library.h"

bool run_require_memory(Run *run, bool allocated, const char *what)
{
    if (!allocated)
        status_set(&run->job->status, EXIT_MACHINE,
                   "out of memory for %s; raise the job's memory "
                   "limit, use more nodes, or set matrix.populate = local",
                   what);
    return allocated;
}

Matrix run_operand(const Run *run, const Matrix *stored, Operand operand)
{
    const Config *config = run->job->config;
    if (!run->plan.transposed[operand])
        return (Matrix){stored->part, stored->view, {0}};
    Matrix matrix = {{stored->part.cols, stored->part.rows}, view_transpose(stored->view), {0}};
    matrix.view.conjugate =
        (operand == OPERAND_A ? config->matrix.transa : config->matrix.transb) == TRANS_CONJUGATE;
    return matrix;
}

static int input_count(const Run *run)
{
    return run->plan.reads_c ? OPERANDS : OPERAND_C;
}

static void fill_inputs(Run *run, Matrix *matrices, bool whole)
{
    Job *job = run->job;
    for (int operand = 0; operand < input_count(run) && job->status.code == 0; operand++) {
        Matrix *matrix = &matrices[operand];
        Part part = plan_stored_part(&run->plan, operand, whole ? -1 : job->world.rank);
        if (!run_require_memory(run, matrix_allocate(matrix, part, run->plan.summa.type),
                                "an operand"))
            return;
        if (run->files[operand].format == FORMAT_NONE) {
            matrix_generate(matrix, (uint64_t)job->config->matrix.seed, operand,
                            job->placement.threads);
            continue;
        }
        // A sparse file would leave pages untouched, to be faulted in by the timed multiply.
        if (run->files[operand].format == FORMAT_MTX)
            buffer_touch(&matrix->buffer, job->placement.threads);
        matrix_file_read(job->config->matrix.files[operand], &run->files[operand], matrix,
                         job->placement.threads, &job->status);
    }
}

static void free_whole_inputs(Run *run)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        matrix_free(&run->whole[operand]);
}

bool run_populate(Run *run)
{
    bool on_root = run->plan.root_populates, works = run->job->is_root || !on_root;
    Phase phase = phase_begin("populate");
    if (works)
        fill_inputs(run, on_root ? run->whole : run->mine, on_root);
    phase_end(run, phase, works);
    return job_agree(run->job);
}

static double time_whole_product(Run *run)
{
    const Config *config = run->job->config;
    int threads = run->job->placement.threads;
    Matrix c;
    if (!run->plan.root_populates)
        fill_inputs(run, run->whole, true);
    if (run->job->status.code != 0 ||
        !run_require_memory(
            run,
            matrix_allocate(&c, plan_stored_part(&run->plan, OPERAND_C, -1), run->plan.summa.type),
            "the sequential baseline"))
        return NAN;
    buffer_touch(&c.buffer, threads);
    if (run->plan.reads_c)
        view_copy_parallel(c.view, run->whole[OPERAND_C].view, threads);
    double begin = clock_now();
    parallel_begin();
    blis_gemm(config->matrix.alpha, run_operand(run, &run->whole[OPERAND_A], OPERAND_A).view,
              run_operand(run, &run->whole[OPERAND_B], OPERAND_B).view, config->matrix.beta, c.view,
              threads);
    parallel_end();
    double seconds = clock_now() - begin;
    matrix_free(&c);
    if (!run->plan.root_populates)
        free_whole_inputs(run);
    return seconds;
}

bool run_sequential(Run *run)
{
    bool root = run->job->is_root;
    if (!run->plan.sequential)
        return true;
    region_enter("sequential");
    double seconds = root ? time_whole_product(run) : NAN, begin = clock_now();
    all_barrier(MPI_COMM_WORLD);
    double waited = clock_now() - begin;
    region_leave("sequential");
    record_phase(run, "sequential", seconds);
    record_phase(run, "root_wait", root ? waited : NAN);
    return job_agree(run->job);
}

static bool allocate_parts(Run *run)
{
    for (int operand = 0; operand < input_count(run); operand++)
        if (!matrix_allocate(&run->mine[operand],
                             plan_stored_part(&run->plan, operand, run->job->world.rank),
                             run->plan.summa.type))
            return false;
    for (int operand = 0; operand < input_count(run); operand++)
        buffer_touch(&run->mine[operand].buffer, run->job->placement.threads);
    return true;
}

static Spreading spreading_of(const Run *run, Operand operand)
{
    return (Spreading){&run->job->world, &run->plan.summa.layout, operand,
                       run->plan.transposed[operand], run->staging.data};
}

bool run_spread(Run *run)
{
    bool alone = run->job->world.size == 1;
    if (run->plan.root_gathers && !alone)
        run_require_memory(run, buffer_allocate(&run->staging, STAGING_BYTES), "moving matrices");
    if (!run->plan.root_populates)
        return job_agree(run->job);
    Phase phase = phase_begin("spread");
    run_require_memory(run, alone || allocate_parts(run), "a part of an operand");
    bool ready = job_agree(run->job);
    for (int operand = 0; operand < input_count(run) && ready; operand++) {
        if (alone) {
            // A lone rank's part is the whole.
            run->mine[operand] = run->whole[operand];
            run->whole[operand] = (Matrix){0};
        } else {
            Spreading spreading = spreading_of(run, operand);
            matrix_spread(&spreading, &run->whole[operand], &run->mine[operand]);
        }
    }
    phase_end(run, phase, true);
    free_whole_inputs(run);
    return ready;
}

bool run_gather(Run *run)
{
    if (!run->plan.root_gathers)
        return true;
    Spreading spreading = spreading_of(run, OPERAND_C);
    Phase phase = phase_begin("gather");
    if (run->job->world.size == 1)
        run->whole[OPERAND_C] = run_operand(run, &run->mine[OPERAND_C], OPERAND_C);
    else
        matrix_gather(&spreading, &run->whole[OPERAND_C], &run->mine[OPERAND_C]);
    phase_end(run, phase, true);
    return true;
}

bool run_write_result(Run *run)
{
    Job *job = run->job;
    const char *path = job->config->output.c;
    if (!path[0])
        return true;
    Phase phase = phase_begin("write");
    if (!run->plan.root_gathers)
        npy_write_parallel(path, &run->mine[OPERAND_C], &job->status);
    else if (job->is_root)
        matrix_file_write(path, run->whole[OPERAND_C].view, &job->status);
    phase_end(run, phase, job->is_root || !run->plan.root_gathers);
    return job_agree(job);
}
