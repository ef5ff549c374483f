// The multiplies: their buffers, their timing, and what a signal keeps of them.
#include "app/run/run.h"

#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/machine/interrupt.h"
#include "instrument/record/record.h"
#include "instrument/region.h"
#include "kernels/integers.h"

enum { STEPS_IN_RECORD = 10000, QUIET_SECONDS = 3 };

static bool allocate_results(Run *run)
{
    const RunPlan *plan = &run->plan;
    const World *world = &run->job->world;
    int threads = run->job->placement.threads;
    Part part = plan_stored_part(plan, OPERAND_C, world->rank);
    if (!plan->reads_c) {
        if (!matrix_allocate(&run->mine[OPERAND_C], part, plan->summa.type))
            return false;
        buffer_touch(&run->mine[OPERAND_C].buffer, threads);
    }
    if (plan->keeps_c) {
        if (!matrix_allocate(&run->initial_c, part, plan->summa.type))
            return false;
        view_copy_parallel(run->initial_c.view, run->mine[OPERAND_C].view, threads);
    }
    bool gathers_here = plan->root_gathers && world->rank == 0 && world->size > 1;
    return !gathers_here ||
           matrix_allocate(&run->whole[OPERAND_C], plan_stored_part(plan, OPERAND_C, -1),
                           plan->summa.type);
}

static Readiness arrange(Run *run)
{
    const Plan *plan = &run->plan.summa;
    ProductSpec spec =
        plan_product_spec(plan, &run->machine.site.blocking, run->job->placement.threads, run->at);
    if (plan->packed)
        microkernel_query(plan->type, &spec.kernel);
    return (Readiness)all_reduce_figure(engine_arrange(&run->engine, plan, &spec), MPI_MAX,
                                        MPI_COMM_WORLD);
}

static void give_up_shared_memory(Run *run)
{
    Job *job = run->job;
    job_warn(job, "shared memory is too small for the panels, so summa.transport = mpi is used; "
                  "enlarge /dev/shm or lower summa.panel");
    run->plan.summa.shared = false;
    job->config->summa.transport = TRANSPORT_MPI;
    plan_choose_routes(&(Planner){.settings = settings_of(job->config),
                                  .site = &run->machine.site,
                                  .sample = PLANNER_SAMPLE},
                       &run->plan.summa);
    all_broadcast(&run->plan, sizeof run->plan, 0, MPI_COMM_WORLD);
}

bool run_set_up(Run *run)
{
    Job *job = run->job;
    Phase phase = phase_begin("setup");
    int64_t steps = plan_steps(&run->plan.summa, run->at);
    if (job->is_root)
        run->account.steps_kept =
            job->config->output.steps == STEPS_ALL ? steps : min64(steps, STEPS_IN_RECORD);
    run->account.steps = allocate((size_t)run->account.steps_kept, sizeof(StepTiming));
    Readiness readiness = engine_open(&run->engine, &job->world) ? arrange(run) : ENGINE_NO_MEMORY;
    if (readiness == ENGINE_NEEDS_WINDOW) {
        if (!engine_grow_window(&run->engine))
            give_up_shared_memory(run);
        readiness = arrange(run);
    }
    run_require_memory(run, readiness == ENGINE_READY && allocate_results(run),
                       "the panels and the result");
    run->own_samples = allocate((size_t)job->config->run.repeat, sizeof(double));
    interrupt_lock();
    run->samples = allocate((size_t)job->config->run.repeat, sizeof(double));
    interrupt_unlock();
    phase_end(run, phase, true);
    return job_agree(job);
}

static void save_interrupted(int signal_number, void *context)
{
    Run *run = context;
    const Layout *layout = &run->plan.summa.layout;
    json_t *record = run->interrupted_record;
    Status status = {0};
    record_samples(record, run->samples, run->finished,
                   run->plan.summa.idle
                       ? 0
                       : element_flops(run->plan.summa.type, layout->m, layout->n, layout->k));
    if (!json_is_string(get(record, "verify.reason")) &&
        text_is(record, "verify.status", "skipped"))
        put_text(get(record, "verify"), "reason", "the run was interrupted");
    record_mark_interrupted(record, signal_number);
    record_save(record, run->job->config->output.json, run->job->config->output.html, &status);
    status_report(&status);
}

void run_prepare_for_interrupt(Run *run)
{
    if (!run->job->is_root)
        return;
    json_t *copy = json_deep_copy(run->job->record);
    interrupt_lock();
    json_decref(run->interrupted_record);
    run->interrupted_record = copy;
    interrupt_unlock();
    interrupt_set_saver(save_interrupted, run);
}

// Timed from a barrier, with every operand held once and unpacked, until the last rank is done.
// Returns the signal that any rank has had, or 0.
static int multiply_once(Run *run, bool timed)
{
    const Config *config = run->job->config;
    const char *region = timed ? "multiply" : "warmup";
    all_barrier(MPI_COMM_WORLD);
    region_enter(region);
    double begin = clock_now();
    arrange(run);
    summa_multiply(&run->engine, &run->account, config->matrix.alpha,
                   run_operand(run, &run->mine[OPERAND_A], OPERAND_A).view,
                   run_operand(run, &run->mine[OPERAND_B], OPERAND_B).view, config->matrix.beta,
                   run->mine[OPERAND_C].view);
    double own = clock_now() - begin;
    all_barrier(MPI_COMM_WORLD);
    double latest[2] = {clock_now() - begin, interrupt_signal()};
    region_leave(region);
    all_reduce(latest, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (timed) {
        interrupt_lock();
        run->own_samples[run->finished] = own;
        run->samples[run->finished++] = latest[0];
        interrupt_unlock();
    }
    return (int)latest[1];
}

bool run_multiply(Run *run)
{
    Job *job = run->job;
    const Config *config = job->config;
    int64_t rounds = config->run.warmup + config->run.repeat;
    double flops = plan_rank_flops(&run->plan.summa, run->at);
    if (job->is_root && config->output.progress) {
        progress_start(&run->progress, (double)rounds * flops,
                       run->progress_at_once ? 0 : QUIET_SECONDS);
        run->account.observer = (Poll){progress_add, &run->progress};
    }
    for (int64_t round = 0; round < rounds; round++) {
        if (round > 0 && run->plan.reads_c)
            view_copy_parallel(run->mine[OPERAND_C].view, run->initial_c.view,
                               job->placement.threads);
        int signal_number = multiply_once(run, round >= config->run.warmup);
        if (signal_number) {
            interrupt_save(signal_number);
            job->status.code = EXIT_SIGNAL + signal_number;
            return false;
        }
        // Small products never poll, and threads' shares are only estimated.
        run->progress.done = (double)(round + 1) * flops;
        if (run->account.observer.function)
            progress_add(&run->progress, 0);
    }
    record_multiply(run);
    return true;
}
